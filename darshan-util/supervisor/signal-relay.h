/* Makes the supervisor stand for the command in signal delivery and job control: signals to the supervisor
 * reach the command, the command's signals to its parent reach the supervisor's parent, and the supervisor is
 * stopped while the command is. */
#ifndef DARSHAN_UTIL_SUPERVISOR_SIGNAL_RELAY_H
#define DARSHAN_UTIL_SUPERVISOR_SIGNAL_RELAY_H

#include "darshan-util/supervisor/signal-probe.h"

#include <signal.h>

struct signal_relay {
    pid_t command;
    struct signal_probe probe;
    bool may_transfer_terminal; /* false in a pipeline, whose other members could need the terminal */
};

/* Tests whether stdin is a terminal and no output is a pipe. Call it before the descriptors are closed. */
bool signal_relay_may_transfer_terminal(void);

/* Passes on a signal that the supervisor has received. */
void signal_relay_forward(const struct signal_relay *relay, const siginfo_t *info);

/* Stops the supervisor with the signal that stopped the command. Returns when either of them is continued. */
void signal_relay_mirror_stop(const struct signal_relay *relay, int signal_number);

/* Gives the terminal to the command if the command has left the foreground group by a setpgid(0, 0) that
 * would otherwise have had no effect. Returns true if it did. */
bool signal_relay_transfer_terminal(const struct signal_relay *relay);

#endif
