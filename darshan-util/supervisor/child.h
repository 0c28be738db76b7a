/* Runs the supervised command as a child process, and forwards signals to it. Signals are read with
 * sigtimedwait, so no handler is installed. A caller with other threads must block the signals in them. */
#ifndef DARSHAN_UTIL_SUPERVISOR_CHILD_H
#define DARSHAN_UTIL_SUPERVISOR_CHILD_H

#include <signal.h>

/* The caller's signal state before supervisor_block_signals. The child starts with this state. */
struct supervisor_signal_state {
    sigset_t mask;
    struct sigaction sigchld_action;
};

/* Blocks all signals, and resets SIGCHLD to its default action so that waitpid works. Keep them
 * blocked until the job is collected: another Ctrl-C would otherwise prevent the log from being written. */
void supervisor_block_signals(struct supervisor_signal_state *saved);
void supervisor_restore_signals(const struct supervisor_signal_state *saved);

struct supervisor_child {
    char **command, **environment;
    const struct supervisor_signal_state *saved_signals;
    /* The argv of main if the calling process is only a wrapper of the command, or else NULL. A wrapper hands
     * its descriptors, locks and timers over to the command, reaps all its children, and stops when the
     * command stops. */
    char **main_argv;
};

/* After SUPERVISOR_FORK_FAILED the calling process is unchanged, so it can still exec the command. */
enum { SUPERVISOR_EXEC_FAILED = -1, SUPERVISOR_FORK_FAILED = -2 };

/* Runs the command until it terminates. Returns its wait status, or one of the negative values above with
 * errno set. */
int supervisor_run_child(const struct supervisor_child *child);

#endif
