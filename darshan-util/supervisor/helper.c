#include "darshan-util/supervisor/helper.h"

#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-util/supervisor/descriptors.h"
#include "darshan-util/supervisor/processes.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { POLL_INTERVAL_MS = 100 };
/* The limits for a helper that makes progress: its total run time, and its number of timeouts in lock waits.
 */
enum { MAX_RUN_MS = 15 * 60 * 1000, MAX_LOCK_TIMEOUT_COUNT = 8 };
enum { NO_RESULT = -1, PING_SIGNAL = SIGURG };

struct shared_state {
    _Atomic int result; /* a futex */
    _Atomic int ping_count;
    size_t messages_size;
    char messages[4 * DLOG_MESSAGE_SIZE]; /* NUL-terminated strings */
};

static void store_message(void *context, const char *message)
{
    struct shared_state *state = context;
    size_t size = strlen(message) + 1;
    if (size <= sizeof state->messages - state->messages_size) {
        memcpy(state->messages + state->messages_size, message, size);
        state->messages_size += size;
    }
}

static void count_ping(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number, (void)context;
    if (info->si_code == SI_QUEUE && info->si_pid == getppid())
        ((struct shared_state *)info->si_value.sival_ptr)->ping_count++;
}

static _Noreturn void execute_function(const struct supervisor_helper *helper, struct shared_state *state,
                                       pid_t parent)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, PING_SIGNAL);
    sigaction(PING_SIGNAL,
              &(struct sigaction){.sa_sigaction = count_ping, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    supervisor_die_with_parent(parent);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* A core file would appear among the job's files. */
    supervisor_close_descriptors(&(int){STDERR_FILENO}, helper->inherits_stderr);
    /* A message of libc must not end up in a file that has a standard descriptor's number. */
    for (int fd = STDIN_FILENO; fd < STDERR_FILENO + !helper->inherits_stderr; fd++)
        dlog_sys_open("/dev/null", O_RDWR, 0);
    state->result = helper->function(helper->context, &(struct dlog_message_handler){store_message, state});
    syscall(SYS_futex, &state->result, FUTEX_WAKE, 1);
    _exit(0);
}

/* Returns -1 if the time is unavailable. */
static int64_t read_cpu_time_ns(pid_t pid)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return -1;
    return time.tv_sec * DLOG_NS_PER_SECOND + time.tv_nsec;
}

/* Returns the milliseconds waited. Time during which this process is stopped does not count. */
static int64_t wait_one_interval(struct shared_state *state)
{
    const struct timespec interval = supervisor_make_timespec(POLL_INTERVAL_MS);
    int64_t start_ms = supervisor_read_clock_ms();
    syscall(SYS_futex, &state->result, FUTEX_WAIT, NO_RESULT, &interval);
    int64_t elapsed_ms = supervisor_read_clock_ms() - start_ms;
    return MIN(elapsed_ms, POLL_INTERVAL_MS);
}

static bool answers_ping(pid_t pid, struct shared_state *state)
{
    enum { MAX_INTERVAL_COUNT = 5 };
    int previous_count = state->ping_count;
    sigqueue(pid, PING_SIGNAL, (union sigval){.sival_ptr = state});
    for (int i = 0; i < MAX_INTERVAL_COUNT && state->ping_count == previous_count; i++)
        wait_one_interval(state);
    return state->ping_count != previous_count;
}

/* Returns 0 if the helper has a result, or else an errno value. */
static int wait_for_result(const struct supervisor_helper *helper, pid_t pid, struct shared_state *state)
{
    int remaining_pings = helper->may_wait_for_locks ? MAX_LOCK_TIMEOUT_COUNT : 0;
    for (int64_t run_ms = 0, idle_ms = 0, previous_cpu_ns = 0; run_ms < MAX_RUN_MS;) {
        int64_t waited_ms = wait_one_interval(state);
        if (state->result != NO_RESULT) {
            waitpid(pid, NULL, 0);
            return 0;
        }
        pid_t exited_pid = waitpid(pid, NULL, WNOHANG);
        if (exited_pid == pid || (exited_pid < 0 && errno == ECHILD))
            return state->result == NO_RESULT ? ECANCELED : 0;
        int64_t cpu_ns = read_cpu_time_ns(pid);
        bool has_progress =
            cpu_ns != previous_cpu_ns || supervisor_read_process_status(pid, pid).state == 'R';
        previous_cpu_ns = cpu_ns;
        run_ms += waited_ms;
        idle_ms = has_progress ? 0 : idle_ms + waited_ms;
        if (idle_ms >= helper->timeout_ms && (remaining_pings-- <= 0 || !answers_ping(pid, state)))
            break;
    }
    /* The wait is bounded, because a file system can make the helper unkillable. */
    kill(pid, SIGKILL);
    for (int i = 0; i < POLL_INTERVAL_MS && waitpid(pid, NULL, WNOHANG) == 0; i++)
        supervisor_sleep_ms(1);
    return state->result == NO_RESULT ? ETIMEDOUT : 0;
}

int supervisor_run_helper(const struct supervisor_helper *helper)
{
    struct shared_state *state = supervisor_allocate_shared_memory(sizeof *state);
    if (!state)
        return -1;
    state->result = NO_RESULT;
    pid_t parent = getpid(), pid = fork();
    if (pid == 0)
        execute_function(helper, state, parent);
    int error = pid < 0 ? errno : wait_for_result(helper, pid, state), result = error ? -1 : state->result;
    for (size_t offset = 0; offset < state->messages_size; offset += strlen(state->messages + offset) + 1)
        dlog_report_message(helper->message_handler, "%s", state->messages + offset);
    munmap(state, sizeof *state);
    errno = error;
    return result;
}
