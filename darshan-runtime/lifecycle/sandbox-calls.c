/* Wrappers of prctl and syscall, through which programs and libseccomp restrict their system calls. If a
 * restriction would forbid the runtime's own calls, the process is finalized and recording stops first. */
#include "darshan-log/base/sys.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/lifecycle/shutdown.h"
#include "darshan-runtime/modules/posix/user-memory.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/large-stack.h"
#include "darshan-runtime/process/sandbox.h"
#include "darshan-runtime/process/seccomp-filter.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/process/thread.h"
#include "darshan-runtime/store/state-file.h"

#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>

#ifndef PR_SET_SYSCALL_USER_DISPATCH
#define PR_SET_SYSCALL_USER_DISPATCH 59
#endif

/* The process must appear in a log even if it has used no file yet, because its record shows the loss. */
static void require_state_file(void *process)
{
    struct dlog_state_file *state = drt_get_state_file(process);
    if (state)
        state->uses_files = true;
}

/* Programs that inherit the filter will not record, and loading the library can be fatal in itself: for a
 * path that contains $LIB, the dynamic loader calls readlink. */
static void remove_library_from_preload(void)
{
    static const char name[] = "LD_PRELOAD=", library[] = "/libdarshan.so";
    static char replacement[2 * PATH_MAX];
    for (char **entry = environ; entry && *entry; entry++) {
        const char *match = strncmp(*entry, name, strlen(name)) ? NULL : strstr(*entry, library),
                   *start = match;
        if (!match || strlen(*entry) >= sizeof replacement || *entry == replacement)
            continue;
        while (start > *entry + strlen(name) && !strchr(": ", start[-1]))
            start--;
        stpcpy(mempcpy(replacement, *entry, start - *entry), match + strcspn(match, ": "));
        *entry = replacement;
    }
}

/* A filter can apply to all threads, so the others must have finished their system calls in the runtime. */
static void stop_recording(void)
{
    int saved_errno = errno;
    if (drt_is_enabled() && !drt_has_stopped) {
        struct drt_process *process =
            drt_job.mode == DRT_MODE_PENDING || drt_job.recording_disabled ? NULL : drt_get_process();
        if (process)
            drt_call_locked(process, require_state_file, process);
        drt_handle_termination(DLOG_SANDBOXED, 0);
        drt_has_stopped = true;
        drt_wait_for_slow_paths();
        process = drt_current.process;
        /* The state of a vfork child is its parent's, which drt_handle_termination leaves unchanged. */
        if (process && process->state_file)
            process->state_file->process[PROCESS_ENDING].i = DLOG_SANDBOXED;
        drt_detach_process();
        if (process)
            drt_wait_for_counting(process);
    }
    dlog_are_system_calls_disabled = drt_has_stopped = true;
    drt_clock_source = DRT_CLOCK_NONE;
    remove_library_from_preload();
    errno = saved_errno;
}

struct filter_installation {
    const struct sock_fprog *program; /* the program to pass to the kernel */
    struct drt_prefixed_filter *copy; /* null unless the decision is attached to a copy */
    bool is_permitted;
};

static bool is_filter_readable(const struct sock_fprog *program)
{
    return drt_is_readable(program, sizeof *program) && program->len && program->len <= BPF_MAXINSNS &&
           drt_is_readable(program->filter, program->len * sizeof *program->filter);
}

static void examine_filter(void *context)
{
    struct filter_installation *installation = context;
    /* The kernel will reject an unreadable filter. Programs pass one to test for seccomp support. */
    installation->is_permitted = !is_filter_readable(installation->program);
    if (installation->is_permitted)
        return;
    enum drt_filter_decision decision = drt_examine_filter(installation->program);
    installation->is_permitted = decision == DRT_FILTER_PERMITS;
    installation->copy = dlog_allocate_pages(sizeof *installation->copy);
    if (installation->copy && drt_attach_filter_decision(installation->copy, installation->program, decision))
        installation->program = &installation->copy->program;
    dlog_has_seccomp_filter = true;
}

DECLARE_REAL(long, syscall, (long number, ...));
DECLARE_REAL(int, prctl, (int option, ...));

/* prctl and seccomp both take the filter as their third argument. */
static COLD long install_filter(long number, long first, long second, long program, long fourth, long fifth)
{
    struct filter_installation installation = {(const struct sock_fprog *)program, NULL, !program};
    if (program && drt_init_runtime())
        drt_call_on_large_stack(examine_filter, &installation);
    if (!installation.is_permitted)
        stop_recording();
    long result = REAL(syscall)(number, first, second, installation.program, fourth, fifth);
    int saved_errno = errno;
    if (installation.copy)
        dlog_syscall(SYS_munmap, installation.copy, sizeof *installation.copy);
    errno = saved_errno;
    return result;
}

static bool is_filter_installation(long number, long first, long second)
{
    return number == SYS_prctl ? (int)first == PR_SET_SECCOMP && second == SECCOMP_MODE_FILTER
                               : (unsigned)first == SECCOMP_SET_MODE_FILTER;
}

/* Strict mode and system call dispatch leave no system call usable, and PR_TSC_SIGSEGV no clock. With flags
 * or an argument, a request for strict mode fails; libseccomp tests for the seccomp call in that way. */
static bool is_total_restriction(long number, long first, long second, long third)
{
    if (number == SYS_seccomp)
        return (unsigned)first == SECCOMP_SET_MODE_STRICT && !(unsigned)second && !third;
    return ((int)first == PR_SET_SECCOMP && second == SECCOMP_MODE_STRICT) ||
           ((int)first == PR_SET_TSC && second == PR_TSC_SIGSEGV) ||
           ((int)first == PR_SET_SYSCALL_USER_DISPATCH && second);
}

static COLD long call_prctl_or_seccomp(long number, long first, long second, long third, long fourth,
                                       long fifth)
{
    if (is_filter_installation(number, first, second))
        return install_filter(number, first, second, third, fourth, fifth);
    if (is_total_restriction(number, first, second, third))
        stop_recording();
    return REAL(syscall)(number, first, second, third, fourth, fifth);
}

/* Both functions are variadic. On all supported architectures, a caller passes variadic integer arguments
 * like named ones, and reading one that it did not pass is harmless. */
DEFINE_WRAPPER(int, prctl, (int option, long second, long third, long fourth, long fifth))
{
    if (option == PR_SET_SECCOMP || option == PR_SET_TSC || option == PR_SET_SYSCALL_USER_DISPATCH)
        return (int)call_prctl_or_seccomp(SYS_prctl, option, second, third, fourth, fifth);
    return REAL(prctl)(option, second, third, fourth, fifth);
}

DEFINE_WRAPPER(long, syscall,
               (long number, long first, long second, long third, long fourth, long fifth, long sixth))
{
    if (unlikely(number == SYS_prctl || number == SYS_seccomp))
        return call_prctl_or_seccomp(number, first, second, third, fourth, fifth);
    return REAL(syscall)(number, first, second, third, fourth, fifth, sixth);
}
