/* Restricts its own system calls, or those of a command.
 *
 * usage: sandboxes CASE
 *        sandboxes launch|launch_unseen allowlist|container COMMAND...
 * Each case writes 3 bytes to the file "out" before the restriction and 5 bytes after it. */
#include "common.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <seccomp.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

static int out_fd;

/* Allows what this program, a shell and the dynamic loader need, and none of the runtime's other calls. */
static scmp_filter_ctx create_allowlist(uint32_t default_action)
{
    char names[] =
        "read write openat close fstat newfstatat mmap munmap mprotect brk exit exit_group futex "
        "getrandom execve access faccessat pread64 arch_prctl set_tid_address set_robust_list rseq "
        "prlimit64 clone vfork wait4 rt_sigaction rt_sigreturn rt_sigprocmask getpid getppid getuid "
        "geteuid getgid getegid";
    scmp_filter_ctx filter = seccomp_init(default_action);
    for (char *remaining = names, *name; (name = strsep(&remaining, " "));)
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(name), 0);
    return filter;
}

/* Like the filters of Docker and systemd, it refuses some calls and some arguments with an error number. */
static scmp_filter_ctx create_container_filter(void)
{
    char names[] = "perf_event_open unshare mount bpf ptrace close_range statx";
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    for (char *remaining = names, *name; (name = strsep(&remaining, " "));)
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), seccomp_syscall_resolve_name(name), 0);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(mmap), 1,
                     SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_WRITE | PROT_EXEC, PROT_WRITE | PROT_EXEC));
    seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, SCMP_SYS(reboot), 0);
    return filter;
}

static struct sock_fprog *export_filter(scmp_filter_ctx filter)
{
    static struct sock_filter instructions[BPF_MAXINSNS];
    static struct sock_fprog program = {0, instructions};
    int fds[2];
    CHECK(!pipe(fds) && !seccomp_export_bpf(filter, fds[1]));
    program.len = read(fds[0], instructions, sizeof instructions) / sizeof *instructions;
    return &program;
}

static void use_files(const char *name)
{
    struct stat status;
    FILE *file = fopen(name, "w");
    CHECK(file && fputs("text", file) >= 0 && !fclose(file) && !stat(name, &status));
}

static void finish_job(void)
{
    use_files("later");
    write_zeros(out_fd, 5);
}

static void kill_by_default(void)
{
    CHECK(!seccomp_load(create_allowlist(SCMP_ACT_KILL_PROCESS)));
    finish_job();
}

static void trap_by_default(void)
{
    CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, export_filter(create_allowlist(SCMP_ACT_TRAP))));
    finish_job();
}

static void fail_by_default(void)
{
    CHECK(!syscall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                   export_filter(create_allowlist(SCMP_ACT_ERRNO(ENOSYS)))));
    finish_job();
}

static void kill_by_argument(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, SCMP_SYS(openat), 1,
                     SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE, O_RDWR));
    CHECK(!seccomp_load(filter));
    finish_job();
}

static void fork_in_sandbox(void)
{
    int status;
    CHECK(!seccomp_load(create_allowlist(SCMP_ACT_KILL_PROCESS)));
    if (fork())
        CHECK(wait(&status) > 0 && !status);
    else
        finish_job();
}

static void enter_strict_mode(void)
{
    CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
    write_zeros(out_fd, 5);
    syscall(SYS_exit, 0);
}

static void disable_clock(void)
{
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV); /* fails on processors other than x86 */
    finish_job();
}

static atomic_int call_count;

static void *look_up_new_names(void *prefix)
{
    char path[64];
    for (int i = 0;; i++, call_count++) {
        snprintf(path, sizeof path, "%s%d/missing/../file", (char *)prefix, i);
        CHECK(open(path, O_RDONLY) < 0);
    }
    return NULL;
}

static void restrict_busy_threads(void)
{
    pthread_t thread;
    scmp_filter_ctx filter = create_allowlist(SCMP_ACT_KILL_PROCESS);
    CHECK(!pthread_create(&thread, NULL, look_up_new_names, "a") &&
          !pthread_create(&thread, NULL, look_up_new_names, "b"));
    while (call_count < 300)
        ;
    CHECK(!seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1) && !seccomp_load(filter));
    for (int target_count = call_count + 300; call_count < target_count;)
        ;
    finish_job();
}

static void enter_container(void)
{
    CHECK(!seccomp_load(create_container_filter()));
    CHECK(syscall(SYS_unshare, 0) < 0 && errno == EPERM);
    finish_job();
}

static void pass_invalid_filters(void)
{
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) < 0 && errno == EFAULT);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, 8) < 0 && errno == EFAULT);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){1, (void *)8}) < 0 &&
          errno == EFAULT);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){0}) < 0 && errno == EINVAL);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) < 0 && errno == EINVAL);
    finish_job();
}

/* Creates enough records that the state file must grow. */
static void finish_job_without_files(void)
{
    char path[32];
    for (int i = 0; i < 500; i++) {
        snprintf(path, sizeof path, "missing%d/file", i);
        CHECK(open(path, O_RDONLY) < 0);
    }
    write_zeros(out_fd, 5);
}

static void deny_all_paths(void)
{
    struct landlock_ruleset_attr rules = {(LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1};
    long ruleset_fd = syscall(SYS_landlock_create_ruleset, &rules, sizeof rules, 0);
    CHECK(ruleset_fd < 0 || !syscall(SYS_landlock_restrict_self, ruleset_fd, 0)); /* Landlock is optional. */
    finish_job_without_files();
}

static void change_root(void)
{
    CHECK(!chroot("root") && !chdir("/"));
    finish_job_without_files();
}

static void drop_privileges(void)
{
    CHECK(!setgid(65534) && !setuid(65534));
    finish_job_without_files();
}

/* Unless `is_seen`, the filter is installed as by a program without the profiler. */
static void launch_command(int is_seen, const char *policy, char **command)
{
    scmp_filter_ctx filter =
        strcmp(policy, "container") ? create_allowlist(SCMP_ACT_KILL_PROCESS) : create_container_filter();
    if (!is_seen) /* The dynamic loader needs it to expand $LIB in LD_PRELOAD. */
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(readlink), 0);
    struct sock_fprog *program = export_filter(filter);
    long (*install)(long, ...) = is_seen ? syscall : dlsym(dlopen("libc.so.6", RTLD_LAZY), "syscall");
    int (*execute)(const char *, char *const *) =
        is_seen ? execvp : dlsym(dlopen("libc.so.6", RTLD_LAZY), "execvp");
    CHECK(!install(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, program));
    CHECK(!execute(command[0], command));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(finish_job),        CASE(kill_by_default),      CASE(trap_by_default),
        CASE(fail_by_default),   CASE(kill_by_argument),     CASE(fork_in_sandbox),
        CASE(enter_strict_mode), CASE(disable_clock),        CASE(restrict_busy_threads),
        CASE(enter_container),   CASE(pass_invalid_filters), CASE(deny_all_paths),
        CASE(change_root),       CASE(drop_privileges),      {0}};
    if (strcmp(argv[1], "finish_job") != 0)
        CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    if (argc > 2)
        launch_command(!strcmp(argv[1], "launch"), argv[2], argv + 3);
    write_zeros(out_fd = create_file("out"), 3);
    run_case(cases, argv[1]);
    return 0;
}
