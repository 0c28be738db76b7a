/* usage: processes CASE [PARAMETER]
 * Test jobs that start threads and processes, use many files, and terminate in different ways. The table in
 * main lists the cases. PARAMETER is a count, unless the comment of the case says otherwise. */
#include "common.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>

static long parameter;
static char *program_path;
static int output_fd;
static FILE *stream;

static void wait_for_child(void)
{
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

static void write_bytes(void)
{
    write_zeros(create_file("out"), parameter);
}

/* Writes 1000 bytes to the inherited descriptor whose number is `parameter`. */
static void write_to_inherited_descriptor(void)
{
    write_zeros((int)parameter, 1000);
}

/* Starts a process with each of fork, _Fork, clone, vfork, posix_spawn, system, popen and exec. Each one
 * writes 1000 bytes to the inherited descriptor. */
static void start_children(void)
{
    char fd[16], command[4200], *arguments[] = {program_path, "inherited", fd, NULL};
    pid_t child;
    write_zeros(output_fd = create_file("out"), 1);
    snprintf(fd, sizeof fd, "%d", output_fd);
    snprintf(command, sizeof command, "%s inherited %s", program_path, fd);
    for (int fork_method = 0; fork_method < 3; fork_method++) {
        if (!(fork_method == 0   ? fork()
              : fork_method == 1 ? _Fork()
                                 : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))) {
            write_zeros(output_fd, 1000);
            write_zeros(create_file("private"), 1);
            _exit(0);
        }
        wait_for_child();
    }
    if (!vfork()) {                     // NOLINT(clang-analyzer-unix.Vfork)
        dup2(output_fd, STDOUT_FILENO); // NOLINT(clang-analyzer-unix.Vfork)
        execl(program_path, program_path, "inherited", "1", NULL);
        _exit(1);
    }
    wait_for_child();
    CHECK(!posix_spawn(&child, program_path, NULL, NULL, arguments, environ));
    wait_for_child();
    CHECK(!system(command) && !pclose(popen(command, "r")));
    CHECK(execl("missing", "missing", NULL) < 0);
    write_zeros(output_fd, 1);
    execv(program_path, arguments);
}

static void *write_ten_bytes(void *unused)
{
    write_zeros(output_fd, 10);
    return unused;
}

static void run_short_lived_threads(void)
{
    pthread_t threads[4];
    output_fd = create_file("out");
    for (long round = 0; round < parameter / 4; round++) {
        for (int i = 0; i < 4; i++)
            CHECK(!pthread_create(&threads[i], NULL, write_ten_bytes, NULL));
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    }
}

static void write_small_file(const char *format, long index)
{
    char name[256];
    snprintf(name, sizeof name, format, index, index);
    int fd = create_file(name);
    write_zeros(fd, 10);
    close(fd);
}

static void *write_small_files(void *first_index)
{
    for (long i = 0; i < parameter; i++)
        write_small_file("files/%ld", (long)first_index + i % 3000);
    return NULL;
}

static void *write_thread_file(void *index)
{
    write_small_file("thread%ld", (long)index % 3);
    return NULL;
}

static void write_file_per_thread(void)
{
    pthread_t threads[parameter];
    for (long i = 0; i < parameter; i++)
        CHECK(!pthread_create(&threads[i], NULL, write_thread_file, (void *)i));
    for (long i = 0; i < parameter; i++)
        pthread_join(threads[i], NULL);
}

static void handle_alarm(int signal)
{
    static long call_count;
    int saved_errno = errno;
    write_small_file("files/alarm%ld", signal + call_count++ % 500);
    write_zeros(output_fd, 1);
    errno = saved_errno;
}

/* Two threads, a signal handler and forked children create records concurrently, and so cause evictions. */
static void create_records_concurrently(void)
{
    pthread_t threads[2];
    mkdir("files", 0755);
    output_fd = create_file("alarms");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    for (long i = 0; i < 2; i++)
        CHECK(!pthread_create(&threads[i], NULL, write_small_files, (void *)(i * 1500)));
    for (int i = 0; i < 40; i++) {
        if (!fork()) {
            write_small_file("child%ld", 0);
            _exit(0);
        }
        wait_for_child();
    }
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void report_crash(int signal)
{
    write_zeros(create_file("crash"), 5);
    write_zeros(output_fd, 1);
    _exit(signal);
}

/* The handler runs on an alternate stack of 8 KiB, the traditional SIGSTKSZ, above an inaccessible guard
 * area. */
static void exit_on_small_signal_stack(void)
{
    char *pages = mmap(NULL, 2 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(!mprotect(pages + MIB, MIB, PROT_READ | PROT_WRITE));
    CHECK(!sigaltstack(&(stack_t){.ss_sp = pages + MIB, .ss_size = 8192}, NULL));
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = report_crash, .sa_flags = SA_ONSTACK}, NULL);
    output_fd = STDOUT_FILENO;
    raise(SIGUSR1);
}

static void *write_stream_until_cancelled(void *unused)
{
    for (;;)
        fwrite(&parameter, 1, 1, stream), fflush(stream), fprintf(stream, "%5000d", 1), rewind(stream);
    return unused;
}

/* Cancels threads during stdio calls. The next fputc blocks if a wrapper has left the stream locked. */
static void cancel_writing_threads(void)
{
    CHECK((stream = fopen("out", "w")) != NULL);
    for (int i = 0; i < 50; i++) {
        pthread_t thread;
        CHECK(!pthread_create(&thread, NULL, write_stream_until_cancelled, NULL));
        usleep(200);
        CHECK(!pthread_cancel(thread) && !pthread_join(thread, NULL) && fputc('x', stream) == 'x');
    }
}

static void write_many_files(void)
{
    char name[32];
    for (long i = 0; i < parameter; i++) {
        snprintf(name, sizeof name, "d%ld", i % 7);
        if (i < 7)
            mkdir(name, 0755);
        snprintf(name, sizeof name, "d%ld/%%ld", i % 7);
        write_small_file(name, i);
    }
    for (output_fd = create_file("checkpoint"); lseek(output_fd, 0, SEEK_CUR) < 8 * MIB;)
        write_zeros(output_fd, MIB);
    close(output_fd);
    for (long i = 0; i < parameter; i++)
        write_small_file("d0/%ld", i * 7 % parameter);
}

static void look_up_missing_directories(void)
{
    char name[64];
    for (long i = 0; i < parameter; i++) {
        snprintf(name, sizeof name, "missing/%ld/deeper/file", i);
        CHECK(access(name, F_OK) != 0);
    }
}

static void write_files_without_closing(void)
{
    char name[32];
    for (long i = 0; i < parameter; i++) {
        snprintf(name, sizeof name, "open%ld", i);
        write_zeros(create_file(name), 10);
    }
}

/* Writes 10 bytes to each of `parameter` files, and reports each completed file with one byte on stdout. */
static void write_and_close_files(void)
{
    for (long i = 0; i < parameter; i++) {
        write_small_file("closed%ld", i);
        write_zeros(STDOUT_FILENO, 1);
    }
}

/* Writes 1 MiB, sleeps for 0.2 s, and raises the signal whose number is `parameter`. */
static void write_file_and_raise_signal(void)
{
    write_zeros(create_file("out"), MIB);
    usleep(200000);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    raise((int)parameter);
}

/* Writes 100 bytes, reports that with one byte on stdout, waits for EOF on stdin, and writes 1 more byte. */
static void write_file_and_wait_for_eof(void)
{
    char byte;
    write_zeros(output_fd = create_file("out"), 100);
    write_zeros(STDOUT_FILENO, 1);
    CHECK(read(STDIN_FILENO, &byte, 1) == 0);
    write_zeros(output_fd, 1);
}

static void write_with_raw_system_calls(void)
{
    static char block[MIB];
    long fd = syscall(SYS_openat, AT_FDCWD, "out", O_CREAT | O_WRONLY, 0644);
    for (int i = 0; i < 8; i++)
        CHECK(syscall(SYS_write, fd, block, MIB) == MIB);
    write_zeros(open("/dev/null", O_WRONLY), MIB);
}

/* Checks that successful and failed calls set errno as they do without the profiler, and that the runtime
 * holds no descriptor.
 */
static void check_errno(void)
{
    struct stat status;
    const char *volatile invalid_pointer = (const char *)1;
    errno = EDOM;
    write_zeros(output_fd = create_file("out"), 1);
    CHECK(!fstat(output_fd, &status) && !close(dup(output_fd)) && write(STDOUT_FILENO, "", 0) == 0 &&
          errno == EDOM);
    CHECK(open("missing/file", O_RDONLY) < 0 && errno == ENOENT && read(999, &status, 1) < 0 &&
          errno == EBADF);
    CHECK(open(invalid_pointer, O_RDONLY) < 0 && errno == EFAULT && stat(invalid_pointer, &status) < 0 &&
          errno == EFAULT);
    CHECK(unlink(invalid_pointer) < 0 && errno == EFAULT);
    /* This path has no terminating NUL before an inaccessible page. */
    char *pages = mmap(NULL, 2 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(!mprotect(pages, MIB, PROT_READ | PROT_WRITE));
    CHECK(unlink(memset(pages + MIB - 3, 'x', 3)) < 0 && errno == EFAULT);
    CHECK(mkdir("out/x", 0) < 0 && errno == ENOTDIR && dup(0) == output_fd + 1);
}

/* Closes all descriptors from 3 on, and writes 500 files while RLIMIT_FSIZE is 4096. `parameter` is the
 * RLIMIT_FSIZE at exit, or 0 for no limit. */
static void write_under_file_size_limit(void)
{
    write_zeros(create_file("out"), 1);
    closefrom(3);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, RLIM_INFINITY});
    for (long i = 0; i < 500; i++)
        write_small_file("small%ld", i);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){parameter ?: RLIM_INFINITY, RLIM_INFINITY});
}

static void write_two_bursts(void)
{
    write_zeros(create_file("first"), 1000);
    usleep(600000);
    write_zeros(create_file("second"), 2000);
}

enum { READER_COUNT = 6 };
static pthread_barrier_t readers_ready;

static void *run_reader_thread(void *unused)
{
    static char block[MIB];
    char name[32];
    snprintf(name, sizeof name, "in%d", gettid());
    int fd = create_file(name);
    CHECK(!ftruncate(fd, MIB));
    pthread_barrier_wait(&readers_ready);
    for (int i = 0; i < 500; i++)
        CHECK(pread(fd, block, MIB, 0) == MIB);
    return unused;
}

static void run_concurrent_readers(void)
{
    pthread_t threads[READER_COUNT];
    CHECK(!pthread_barrier_init(&readers_ready, NULL, READER_COUNT));
    for (int i = 0; i < READER_COUNT; i++)
        CHECK(!pthread_create(&threads[i], NULL, run_reader_thread, NULL));
    for (int i = 0; i < READER_COUNT; i++)
        pthread_join(threads[i], NULL);
}

static void *create_files_until_exit(void *unused)
{
    char name[32];
    for (long i = 0;; i++) {
        snprintf(name, sizeof name, "empty%ld", i % 5000);
        close(create_file(name));
    }
    return unused;
}

/* Exits while another thread creates and evicts records. */
static void exit_during_eviction(void)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, create_files_until_exit, NULL));
    for (long i = 0; i < parameter; i++)
        write_small_file("closed%ld", i);
}

static long read_status_kib(const char *field)
{
    char text[4096] = "";
    CHECK(read(open("/proc/self/status", O_RDONLY), text, sizeof text - 1) > 0);
    return atol(strstr(text, field) + strlen(field));
}

/* mlockall makes all writable memory resident, and counts every mapping against RLIMIT_MEMLOCK. If
 * `parameter` is not 0, a file is written before the call. */
static void lock_memory(void)
{
    if (parameter)
        write_small_file("early%ld", 0);
    CHECK(read_status_kib("VmData:") < 8 * KIB && !mlockall(MCL_CURRENT | MCL_FUTURE));
    for (long i = 0; i < 300; i++)
        write_small_file("late%ld", i);
    CHECK(read_status_kib("VmLck:") < 12 * KIB);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"writes", write_bytes},
        {"inherited", write_to_inherited_descriptor},
        {"children", start_children},
        {"short_lived_threads", run_short_lived_threads},
        {"concurrent_records", create_records_concurrently},
        {"cancelled_threads", cancel_writing_threads},
        {"many_files", write_many_files},
        {"many_directories", look_up_missing_directories},
        {"all_open", write_files_without_closing},
        {"all_closed", write_and_close_files},
        {"killed", write_file_and_raise_signal},
        {"wait_for_eof", write_file_and_wait_for_eof},
        {"raw_writes", write_with_raw_system_calls},
        {"check_errno", check_errno},
        {"limit_file_size", write_under_file_size_limit},
        {"two_bursts", write_two_bursts},
        {"concurrent_reads", run_concurrent_readers},
        {"small_signal_stack", exit_on_small_signal_stack},
        {"file_per_thread", write_file_per_thread},
        {"exit_during_eviction", exit_during_eviction},
        {"lock_memory", lock_memory},
        {0},
    };
    program_path = argv[0];
    parameter = argc > 2 ? atol(argv[2]) : 0;
    run_case(cases, argv[1]);
    return 0;
}
