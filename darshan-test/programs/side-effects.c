/* Uses libc in ways that are valid, or that fail cleanly, and that a careless wrapper would change. */
#include "common.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>

static void *volatile invalid_pointer = (void *)8;

static void pass_invalid_pointers(void)
{
    int fd = create_file("out"), pipe_fds[2];
    char text[8];
    struct stat status;
    CHECK(open(invalid_pointer, O_RDONLY) < 0 && errno == EFAULT);
    CHECK(stat(invalid_pointer, &status) < 0 && errno == EFAULT);
    CHECK(unlink(invalid_pointer) < 0 && errno == EFAULT);
    CHECK(rename("out", invalid_pointer) < 0 && errno == EFAULT);
    CHECK(writev(fd, invalid_pointer, 1) < 0 && errno == EFAULT);
    /* The kernel returns from these calls without having read the pointer. */
    CHECK(link("missing", invalid_pointer) < 0);
    CHECK(symlink("", invalid_pointer) < 0);
    CHECK(readlink(invalid_pointer, text, (size_t)invalid_pointer << 28) < 0 && errno == EINVAL);
    CHECK(!utimensat(AT_FDCWD, invalid_pointer, (struct timespec[]){{0, UTIME_OMIT}, {0, UTIME_OMIT}}, 0));
    CHECK(!pipe(pipe_fds) && !splice(fd, invalid_pointer, pipe_fds[1], NULL, 0, 0));
}

/* The target fills the buffer up to an inaccessible page, so no NUL follows it. */
static void read_link_over_its_name(void)
{
    size_t page_size = getpagesize();
    char *pages = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *volatile name = strcpy(pages + page_size - 8, "link");
    unlink(name);
    CHECK(!mprotect(pages + page_size, page_size, PROT_NONE) && !symlink("12345678", name));
    CHECK(readlink(name, name, 8) == 8);
}

static void *write_line(void *file)
{
    CHECK(fprintf(file, "line\n") == 5 && !fflush(file));
    return NULL;
}

static void write_to_stream_that_the_caller_locks(void)
{
    pthread_t thread;
    FILE *file = fopen("out", "w");
    __fsetlocking(file, FSETLOCKING_BYCALLER);
    flockfile(file);
    CHECK(!pthread_create(&thread, NULL, write_line, file) && !pthread_join(thread, NULL));
    funlockfile(file);
}

static void leave_heap_unused(void)
{
    char name[32];
    for (int i = 0; i < 3000; i++) {
        snprintf(name, sizeof name, "missing%d/file", i);
        CHECK(open(name, O_RDONLY) < 0);
    }
    write_zeros(create_file("out"), 5);
    CHECK(execl("missing", "missing", NULL) < 0);
    CHECK(mallinfo2().arena == 0);
}

/* Closing any descriptor of a file releases the process's locks on it. */
static void keep_record_lock(void)
{
    struct flock lock = {.l_type = F_WRLCK};
    struct stat status;
    int fd = (int)syscall(SYS_openat, AT_FDCWD, "out", O_CREAT | O_RDWR, 0644), wait_status;
    CHECK(!fcntl(fd, F_SETLK, &lock));
    write_zeros(fd, 5);
    CHECK(!stat("out", &status) && execl("missing", "missing", NULL) < 0);
    if (!fork())
        _exit(fcntl(fd, F_GETLK, &lock) || lock.l_type != F_WRLCK);
    CHECK(wait(&wait_status) > 0 && !wait_status);
}

static long get_address_space_pages(void)
{
    char text[32] = "";
    CHECK(syscall(SYS_read, syscall(SYS_openat, AT_FDCWD, "/proc/self/statm", O_RDONLY), text,
                  sizeof text - 1) > 0);
    return strtol(text, NULL, 10);
}

static void use_high_descriptor(void)
{
    enum { HIGH_FD = 4096 };
    struct rlimit limit;
    int fd = create_file("out");
    CHECK(!getrlimit(RLIMIT_NOFILE, &limit) &&
          !setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}));
    long page_count = get_address_space_pages();
    write_zeros(limit.rlim_max > HIGH_FD ? dup2(fd, HIGH_FD) : fd, 5);
    CHECK((get_address_space_pages() - page_count) * getpagesize() < MIB);
}

static int change_directory_and_exit(void *unused)
{
    (void)unused;
    _exit(chdir("/"));
}

/* Chromium's sandbox creates such a child. */
static void clone_with_zeroed_tls(void)
{
    static _Alignas(16) char stack[64 * KIB], tls[64 * KIB];
    int wait_status;
    write_zeros(create_file("out"), 5);
    CHECK(clone(change_directory_and_exit, stack + sizeof stack,
                CLONE_VM | CLONE_VFORK | CLONE_SETTLS | SIGCHLD, NULL, NULL, tls + sizeof tls / 2, NULL) > 0);
    CHECK(wait(&wait_status) > 0 && !wait_status);
}

static void keep_pending_sigpipe(void)
{
    sigset_t signals;
    CHECK(!sigemptyset(&signals) && !sigaddset(&signals, SIGPIPE) && !sigprocmask(SIG_BLOCK, &signals, NULL));
    raise(SIGPIPE);
    write_zeros(create_file("out"), 5);
    CHECK(!sigpending(&signals) && sigismember(&signals, SIGPIPE));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(pass_invalid_pointers),
                                             CASE(read_link_over_its_name),
                                             CASE(write_to_stream_that_the_caller_locks),
                                             CASE(leave_heap_unused),
                                             CASE(keep_record_lock),
                                             CASE(clone_with_zeroed_tls),
                                             CASE(use_high_descriptor),
                                             CASE(keep_pending_sigpipe),
                                             {0}};
    run_case(cases, argv[argc - 1]);
    return 0;
}
