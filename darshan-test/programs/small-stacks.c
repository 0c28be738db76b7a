/* Makes wrapped calls on small stacks.
 *
 * usage: small-stacks measure             prints "CALL BYTES", the stack that each kind of call uses
 *        small-stacks STACK TERMINATION   writes the file "out" and terminates, all on a small stack */
#include "common.h"

#include <aio.h>
#include <dirent.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <wchar.h>

/* Returns a stack with an inaccessible region below it, which is larger than any stack frame. */
static char *allocate_stack(size_t size)
{
    char *guard = mmap(NULL, MIB + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(guard != MAP_FAILED && !mprotect(guard + MIB, size, PROT_READ | PROT_WRITE));
    return guard + MIB;
}

static void run_on_fiber(void (*function)(void), char *stack, size_t size)
{
    static ucontext_t caller, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    fiber.uc_link = &caller;
    makecontext(&fiber, function, 0);
    swapcontext(&caller, &fiber);
}

static int fd, unseen_fd;
static FILE *file;
static DIR *directory;
static char buffer[64 * KIB], *const true_arguments[] = {"true", NULL};
static struct stat status;
static struct aiocb request;
static pid_t child;
static struct sock_fprog allow_all = {1, &(struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};

static void use_many_files(void)
{
    static char name[] = "dir/aaa";
    for (int i = 0; i < 1500; i++) {
        name[4] = (char)('a' + i % 26), name[5] = (char)('a' + i / 26 % 26), name[6] = (char)('a' + i / 676);
        close(creat(name, 0644));
    }
}

static void write_many_sizes(void)
{
    for (int i = 0; i < 10000; i++)
        CHECK(pwrite(fd, buffer, i % 50 + 1, 0) > 0);
}

static void wait_for_request(void)
{
    CHECK(!aio_suspend(&(const struct aiocb *){&request}, 1, NULL) && aio_return(&request) == 1);
}

/* The order matters: the first calls create the process state, the state file and the first records. */
// clang-format off
#define CALLS(X) \
    X(first_open, fd = create_file("out")) \
    X(first_write, write_zeros(fd, 5)) \
    X(pwrite, write_many_sizes()) \
    X(readv, CHECK(readv(fd, &(struct iovec){buffer, 1}, 1) == 1)) \
    X(unseen_descriptor, CHECK(read(unseen_fd, buffer, 1) == 1)) \
    X(failed_write, CHECK(write(unseen_fd, buffer, 1) < 0)) \
    X(failed_open, CHECK(open("missing/file", O_RDONLY) < 0)) \
    X(mkdir, CHECK(!mkdir("dir", 0755) && !mkdir("dir/inner", 0755))) \
    X(symlink, CHECK(!symlink("dir/inner", "link"))) \
    X(stat_through_link, CHECK(!stat("link/../../out", &status))) \
    X(fstat, CHECK(!fstat(fd, &status))) \
    X(eviction, use_many_files()) \
    X(rename, CHECK(!rename("dir/aaa", "dir/renamed"))) \
    X(unlink, CHECK(!unlink("dir/renamed"))) \
    X(unlink_state_file, CHECK(unlink("missing.ledger") < 0)) \
    X(lseek, CHECK(lseek(fd, 0, SEEK_SET) == 0)) \
    X(fsync, CHECK(!fdatasync(fd))) \
    X(dup, CHECK(!close(dup(fd)))) \
    X(mmap, CHECK(mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED)) \
    X(sendfile, CHECK(sendfile(fd, unseen_fd, NULL, 1) == 1)) \
    X(dprintf, dprintf(fd, "%d", 1)) \
    X(aio_write, CHECK(!aio_write((request = (struct aiocb){fd, .aio_buf = buffer, .aio_nbytes = 1}, &request)))) \
    X(aio_return, wait_for_request()) \
    X(opendir, CHECK((directory = opendir("dir")) && readdir(directory) && !closedir(directory))) \
    X(fopen, CHECK((file = fopen("stream", "w+")) != NULL)) \
    X(fwrite, CHECK(fwrite(buffer, sizeof buffer, 1, file) == 1)) \
    X(fprintf, fprintf(file, "%d", 1)) \
    X(fseek, CHECK(!fseek(file, 0, SEEK_SET))) \
    X(fscanf, CHECK(fscanf(file, "%c", buffer) == 1)) \
    X(fflush_all, fflush(NULL)) \
    X(fileno, CHECK(fileno(file) > 0)) \
    X(fclose, fclose(file)) \
    X(fputwc, CHECK((file = tmpfile()) && fputwc(L'a', file) != WEOF)) \
    X(first_use_of_stderr, fputc('\n', stderr)) \
    X(posix_spawn, CHECK(!posix_spawn(&child, "/bin/true", NULL, NULL, true_arguments, environ))) \
    X(fork, if (!fork()) _exit(0)) \
    X(failed_exec, CHECK(execv("missing", true_arguments) < 0)) \
    X(seccomp, CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &allow_all)))
#define DEFINE_CALL(name, statement) static void call_##name(void) { statement; }
#define LIST_CALL(name, statement) {#name, call_##name},
// clang-format on
CALLS(DEFINE_CALL)

enum { MEASURED_STACK_SIZE = 64 * KIB, PAINT = 0xA5 };

static size_t count_used_bytes(const char *stack)
{
    size_t unused = 0;
    while (stack[unused] == (char)PAINT)
        unused++;
    return MEASURED_STACK_SIZE - unused;
}

static void measure_calls(void)
{
    static const struct test_case calls[] = {CALLS(LIST_CALL){0}};
    char line[64];
    unseen_fd = (int)syscall(SYS_openat, AT_FDCWD, create_input_file("in", 1), O_RDONLY);
    char *stack = allocate_stack(MEASURED_STACK_SIZE);
    for (const struct test_case *call = calls; call->name; call++) {
        memset(stack, PAINT, MEASURED_STACK_SIZE);
        run_on_fiber(call->run, stack, MEASURED_STACK_SIZE);
        syscall(SYS_write, STDOUT_FILENO, line,
                snprintf(line, sizeof line, "%s %zu\n", call->name, count_used_bytes(stack)));
    }
}

static const char *termination;

static void write_and_terminate(void)
{
    write_zeros(create_file("out"), 5);
    if (!strcmp(termination, "exec"))
        execv("/bin/true", true_arguments);
    else if (!strcmp(termination, "_exit"))
        _exit(0);
    else
        exit(0);
}

/* Leaves 4 KiB of the stack, as a thread that has been doing its own work would. */
static void *run_thread(void *unused)
{
    pthread_attr_t attributes;
    char *stack;
    size_t size;
    CHECK(!pthread_getattr_np(pthread_self(), &attributes) &&
          !pthread_attr_getstack(&attributes, (void **)&stack, &size));
    volatile char used[(char *)&size - stack - 4 * KIB];
    used[0] = 0;
    write_and_terminate();
    return used[0] ? NULL : unused;
}

static void use_thread(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) &&
          !pthread_create(&thread, &attributes, run_thread, NULL));
    pthread_join(thread, NULL);
}

static void use_fiber(void)
{
    run_on_fiber(write_and_terminate, allocate_stack(4 * KIB), 4 * KIB);
}

static void use_clone(void)
{
    int wait_status;
    CHECK(clone((int (*)(void *))(void *)write_and_terminate, allocate_stack(4 * KIB) + 4 * KIB, SIGCHLD,
                NULL) > 0);
    CHECK(wait(&wait_status) > 0 && !wait_status);
    exit(0);
}

static void use_signal_stack(void)
{
    size_t size = (getauxval(AT_MINSIGSTKSZ) ?: 4 * KIB) + 4 * KIB;
    struct sigaction action = {.sa_handler = (void (*)(int))(void *)write_and_terminate,
                               .sa_flags = SA_ONSTACK};
    CHECK(!sigaltstack(&(stack_t){allocate_stack(size), 0, size}, NULL) &&
          !sigaction(SIGUSR1, &action, NULL));
    raise(SIGUSR1);
}

int main(int argc, char **argv)
{
    static const struct test_case stacks[] = {
        CASE(use_thread), CASE(use_fiber), CASE(use_clone), CASE(use_signal_stack), {0}};
    if (argc == 2) {
        measure_calls();
        return 0;
    }
    termination = argv[2];
    run_case(stacks, argv[1]);
    return EXIT_CHECK_FAILED;
}
