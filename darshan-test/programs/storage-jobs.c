/* Jobs for runtime/test_storage.py. usage: storage-jobs CASE [ARGUMENT...] */
#include "darshan-test/programs/common.h"

#include <errno.h>
#include <glob.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <time.h>

static char **arguments;

static void write_file(const char *name, size_t size)
{
    int fd = create_file(name);
    write_zeros(fd, size);
    close(fd);
}

static void fail_on_signal(int signal)
{
    _exit(EXIT_CHECK_FAILED + signal);
}

static void fail_on_fork(void)
{
    CHECK(!"a fork handler ran");
}

/* A failed exec makes the runtime write a log while the job can still observe the effects. The job has no
 * free descriptor. With an argument, its children are in a new PID namespace. */
static void observe_log_writing(void)
{
    write_file("out", 10);
    CHECK(!arguments[0] || unshare(CLONE_NEWPID) == 0);
    signal(SIGCHLD, fail_on_signal);
    pthread_atfork(fail_on_fork, NULL, NULL);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}) == 0);
    while (!arguments[0] && dup(STDIN_FILENO) >= 0)
        ;
    CHECK(execl("missing", "missing", NULL) < 0 && errno == ENOENT);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
    signal(SIGCHLD, SIG_DFL);
    long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (!child)
        syscall(SYS_exit, 0);
    CHECK(child > 0 && wait(NULL) == child);
}

static void print_hour_in_new_zone(void)
{
    struct tm local_time;
    write_file("out", 10);
    setenv("TZ", "JST-9", 1);
    printf("%d\n", localtime_r(&(time_t){0}, &local_time)->tm_hour);
}

/* Each child writes 3 bytes to a common file and 5 to its own. It then fails an exec, and exits or is killed.
 */
static void run_child(long index)
{
    char name[32];
    snprintf(name, sizeof name, "files/%ld", index % 1000);
    write_file("common", 3);
    write_file(name, 5);
    if (index % 3 == 0)
        execl("missing", "missing", NULL);
    if (index % 100 == 99 && !strcmp(arguments[2], "kill"))
        raise(SIGKILL);
    exit(0);
}

/* Arguments: the number of children, how many run at once, "kill" or "exit", and a directory. Prints the
 * lowest numbers of free bytes and inodes that the directory's file system had. */
static void run_many_children(void)
{
    long child_count = atol(arguments[0]), concurrency = atol(arguments[1]);
    unsigned long min_bytes = -1, min_inodes = -1;
    for (long index = 0; index < child_count + concurrency; index++) {
        struct statvfs status;
        CHECK(index < concurrency || wait(NULL) > 0);
        CHECK(statvfs(arguments[3], &status) == 0);
        min_bytes =
            status.f_bavail * status.f_frsize < min_bytes ? status.f_bavail * status.f_frsize : min_bytes;
        min_inodes = status.f_favail < min_inodes ? status.f_favail : min_inodes;
        if (index < child_count && !fork())
            run_child(index);
    }
    printf("%lu %lu\n", min_bytes, min_inodes);
}

/* Writes at irregular offsets, which make a large trace. */
static void write_randomly(void)
{
    int fd = create_file("out");
    for (long count = atol(arguments[0]); count--;)
        CHECK(pwrite(fd, "x", 0, random() << 30 ^ random()) == 0);
}

/* The argument is a pattern that matches the process's own state file. */
static void truncate_state_file(void)
{
    glob_t matches;
    write_file("out", 10);
    CHECK(glob(arguments[0], 0, NULL, &matches) == 0);
    CHECK(truncate(matches.gl_pathv[0], 0) < 0 && errno == EACCES);
    write_file("out", 10);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(observe_log_writing), CASE(print_hour_in_new_zone),
                                             CASE(run_many_children),   CASE(write_randomly),
                                             CASE(truncate_state_file), {0}};
    CHECK(argc > 1);
    arguments = argv + 2;
    run_case(cases, argv[1]);
}
