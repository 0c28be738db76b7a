#include "darshan-util/supervisor/signal-relay.h"

#include "darshan-util/supervisor/descriptors.h"
#include "darshan-util/supervisor/processes.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

bool signal_relay_may_transfer_terminal(void)
{
    return isatty(STDIN_FILENO) && fcntl(STDOUT_FILENO, F_GETPIPE_SZ) < 0 &&
           fcntl(STDERR_FILENO, F_GETPIPE_SZ) < 0;
}

/* A program such as timeout(1) makes itself a group leader. Without the supervisor it would be the leader of
 * the supervisor's group already, so its new group takes the place of that one. */
static bool has_replacement_group(pid_t command)
{
    return getpgrp() == getpid() && getpgid(command) == command;
}

static void send_signal(pid_t pid, const siginfo_t *info)
{
    if (info->si_code != SI_QUEUE || sigqueue(pid, info->si_signo, info->si_value) != 0)
        kill(pid, info->si_signo);
}

/* A terminal signals the whole foreground group, except with SIGHUP. */
static bool is_from_terminal(const siginfo_t *info)
{
    int number = info->si_signo;
    return info->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT || number == SIGTSTP ||
                                          number == SIGTTIN || number == SIGTTOU || number == SIGWINCH);
}

void signal_relay_forward(const struct signal_relay *relay, const siginfo_t *info)
{
    int signal_number = info->si_signo;
    bool is_for_group = signal_probe_has_received(relay->probe, signal_number) || is_from_terminal(info);
    pid_t sender = info->si_code <= 0 ? info->si_pid : 0;
    if (sender == relay->command) {
        if (!is_for_group && relay->probe.pid > 0 && signal_number != SIGCONT && getppid() > 0)
            send_signal(getppid(), info);
    } else if ((is_for_group || signal_number == SIGCONT) && has_replacement_group(relay->command)) {
        kill(-relay->command, signal_number);
    } else if (!is_for_group || (!is_from_terminal(info) && getpgid(relay->command) != getpgrp())) {
        send_signal(relay->command, info);
    }
}

/* A stopped supervisor would not notice a SIGCONT that is sent to the command alone. */
static _Noreturn void continue_parent_with_command(pid_t parent, pid_t command)
{
    enum { POLL_INTERVAL_MS = 50 };
    supervisor_die_with_parent(parent);
    supervisor_close_descriptors(NULL, 0);
    setpgid(0, 0); /* A SIGSTOP to the job's group must not stop this process. */
    for (;;) {
        supervisor_sleep_ms(POLL_INTERVAL_MS);
        if (supervisor_read_process_status(command, command).state != 'T')
            kill(parent, SIGCONT);
    }
}

/* A pending SIGCONT has ended the command's stop, or will when it is forwarded. A stop signal would discard
 * it. */
static void stop_unless_continued(int signal_number)
{
    sigset_t signals;
    if (sigpending(&signals) != 0 || sigismember(&signals, SIGCONT))
        return;
    supervisor_raise_with_default_action(signal_number);
}

void signal_relay_mirror_stop(const struct signal_relay *relay, int signal_number)
{
    pid_t parent = getpid(), watcher = fork();
    if (watcher == 0)
        continue_parent_with_command(parent, relay->command);
    if (watcher < 0)
        return;
    stop_unless_continued(signal_number);
    if (kill(watcher, SIGKILL) == 0)
        waitpid(watcher, NULL, 0);
    sigset_t signals;
    siginfo_t info;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCONT);
    if (sigtimedwait(&signals, &info, &(struct timespec){0}) > 0 && info.si_pid != watcher)
        signal_relay_forward(relay, &info);
}

bool signal_relay_transfer_terminal(const struct signal_relay *relay)
{
    int fd = relay->may_transfer_terminal && has_replacement_group(relay->command)
                 ? open("/dev/tty", O_RDWR | O_NONBLOCK)
                 : -1;
    if (fd < 0)
        return false;
    bool is_transferred = tcgetpgrp(fd) == getpgrp() && tcsetpgrp(fd, relay->command) == 0;
    close(fd);
    if (is_transferred) /* A read from the background may have stopped the group. */
        kill(-relay->command, SIGCONT);
    return is_transferred;
}
