#include "darshan-util/supervisor/child.h"

#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-util/supervisor/descriptors.h"
#include "darshan-util/supervisor/processes.h"
#include "darshan-util/supervisor/signal-relay.h"

#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { TIMER_COUNT = ITIMER_PROF + 1 };

/* The state of a process that exec preserves and fork does not. */
struct uninherited_state {
    struct itimerval timers[TIMER_COUNT];
    int is_subreaper;
};

/* This is in shared memory, which unlike a pipe needs no descriptor. */
struct exec_state {
    _Atomic bool may_execute;
    _Atomic int error;
};

void supervisor_block_signals(struct supervisor_signal_state *saved)
{
    sigset_t signals;
    sigfillset(&signals);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &saved->sigchld_action);
    sigprocmask(SIG_BLOCK, &signals, &saved->mask);
}

void supervisor_restore_signals(const struct supervisor_signal_state *saved)
{
    sigaction(SIGCHLD, &saved->sigchld_action, NULL);
    sigprocmask(SIG_SETMASK, &saved->mask, NULL);
}

static void take_uninherited_state(struct uninherited_state *state)
{
    for (int timer = 0; timer < TIMER_COUNT; timer++)
        setitimer(timer, &(struct itimerval){0}, &state->timers[timer]);
    prctl(PR_GET_CHILD_SUBREAPER, &state->is_subreaper);
}

static void apply_uninherited_state(const struct uninherited_state *state)
{
    for (int timer = 0; timer < TIMER_COUNT; timer++)
        if (timerisset(&state->timers[timer].it_value))
            setitimer(timer, &state->timers[timer], NULL);
    if (state->is_subreaper)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* Returns -1 with errno set if no process can be created. posix_spawn is not used, because it can neither
 * pass on an ignored SIGCHLD nor run a script without a #! line. */
static pid_t spawn_child(const struct supervisor_child *child, struct exec_state *exec_state)
{
    struct uninherited_state uninherited = {0};
    if (child->main_argv)
        take_uninherited_state(&uninherited);
    /* The child inherits POSIX locks if it is the last user of the descriptor table when it calls exec. */
    bool shares_descriptors = child->main_argv && supervisor_has_posix_lock();
    exec_state->may_execute = !shares_descriptors;
    pid_t parent = getpid();
    pid_t pid = shares_descriptors ? (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0) : fork();
    if (pid == 0) {
        supervisor_die_with_parent(parent); /* The parent cannot forward SIGKILL. */
        while (!exec_state->may_execute)
            supervisor_sleep_ms(1);
        apply_uninherited_state(&uninherited);
        supervisor_restore_signals(child->saved_signals);
        execvpe(child->command[0], child->command, child->environment);
        if (errno == E2BIG) /* The command may fit without the added variables. */
            execvp(child->command[0], child->command);
        exec_state->error = errno;
        _exit(1);
    }
    if (pid < 0)
        apply_uninherited_state(&uninherited);
    else if (shares_descriptors)
        supervisor_unshare_descriptors();
    exec_state->may_execute = true;
    return pid;
}

/* Returns true if the command has terminated or stopped. A wrapper reaps all its children, because orphans
 * become its children if it is the init process of a container or a subreaper. */
static bool poll_command_status(struct signal_relay *relay, bool is_wrapper, int *wait_status)
{
    for (;;) {
        pid_t pid = is_wrapper ? waitpid(-1, wait_status, WNOHANG | WUNTRACED)
                               : waitpid(relay->command, wait_status, WNOHANG);
        if (pid <= 0 || pid == relay->command)
            return pid > 0;
        if (pid == relay->probe.pid && !WIFSTOPPED(*wait_status))
            relay->probe.pid = -1;
    }
}

/* Forwards all pending signals. If there are none, it waits up to `timeout_ms` for one. */
static void forward_signals(const struct signal_relay *relay, int64_t timeout_ms)
{
    sigset_t signals;
    siginfo_t info;
    sigfillset(&signals);
    for (struct timespec timeout = supervisor_make_timespec(timeout_ms);; timeout = (struct timespec){0}) {
        int signal_number = sigtimedwait(&signals, &info, &timeout);
        if (signal_number < 0 && errno != EINTR)
            return;
        if (signal_number > 0 && (signal_number != SIGCHLD || info.si_code <= 0))
            signal_relay_forward(relay, &info);
    }
}

static int wait_for_command(struct signal_relay *relay, struct supervisor_retained_descriptors *retained,
                            bool is_wrapper)
{
    /* The interval between polls grows with the run time, so that a long job is rarely disturbed. */
    enum { MIN_INTERVAL_MS = 50, RELEASE_DELAY_MS = 200, MAX_INTERVAL_MS = 1000, RUN_TIME_PER_INTERVAL = 16 };
    int64_t start_ms = supervisor_read_clock_ms(), next_poll_ms = start_ms + MIN_INTERVAL_MS;
    for (int wait_status;;) {
        bool has_status = poll_command_status(relay, is_wrapper, &wait_status);
        if (has_status && !WIFSTOPPED(wait_status))
            return wait_status;
        if (!signal_relay_transfer_terminal(relay) && has_status)
            signal_relay_mirror_stop(relay, WSTOPSIG(wait_status));
        int64_t now_ms = supervisor_read_clock_ms();
        if (now_ms >= next_poll_ms) {
            int64_t interval_ms =
                DLOG_CLAMP((now_ms - start_ms) / RUN_TIME_PER_INTERVAL, MIN_INTERVAL_MS, MAX_INTERVAL_MS);
            bool is_release_pending = supervisor_poll_retained_descriptors(retained, relay->command);
            next_poll_ms = now_ms + (is_release_pending ? RELEASE_DELAY_MS : interval_ms);
        }
        forward_signals(relay, next_poll_ms - now_ms);
    }
}

int supervisor_run_child(const struct supervisor_child *child)
{
    struct supervisor_retained_descriptors retained = {0};
    struct exec_state *exec_state = supervisor_allocate_shared_memory(sizeof *exec_state);
    if (!exec_state)
        return SUPERVISOR_FORK_FAILED;
    bool is_wrapper = child->main_argv != NULL;
    struct signal_relay relay = {.may_transfer_terminal = is_wrapper && signal_relay_may_transfer_terminal()};
    relay.command = spawn_child(child, exec_state);
    int result = SUPERVISOR_FORK_FAILED, error = errno;
    if (relay.command > 0) {
        if (is_wrapper)
            supervisor_close_inherited_descriptors(&retained);
        relay.probe = signal_probe_start(child->main_argv);
        result = wait_for_command(&relay, &retained, is_wrapper);
        signal_probe_stop(relay.probe);
        supervisor_restore_stderr(&retained);
        error = exec_state->error;
        result = error ? SUPERVISOR_EXEC_FAILED : result;
    }
    munmap(exec_state, sizeof *exec_state);
    errno = error;
    return result;
}
