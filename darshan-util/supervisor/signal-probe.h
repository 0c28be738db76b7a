/* Detection of signals that were sent to the whole process group.
 *
 * Launchers, schedulers and timeout(1) signal a whole group. Forwarding such a signal would deliver it to the
 * job twice, and many programs treat a second signal as a request to stop immediately. siginfo_t does not
 * identify a group signal, so an idle child process, the probe, reports whether it received it too. */
#ifndef DARSHAN_UTIL_SUPERVISOR_SIGNAL_PROBE_H
#define DARSHAN_UTIL_SUPERVISOR_SIGNAL_PROBE_H

#include <stdbool.h>
#include <sys/types.h>

struct signal_probe {
    pid_t pid; /* -1 if the probe could not be started; it then reports no signal */
    int socket;
};

/* The probe inherits the signal mask, so the signals to detect must be blocked. `main_argv` is the argv of
 * main, or NULL. The probe erases its copy, so that killall, pkill and pidof do not match it by the caller's
 * name. */
struct signal_probe signal_probe_start(char **main_argv);

/* Tests whether the probe has received the signal, and consumes it there. */
bool signal_probe_has_received(struct signal_probe probe, int signal_number);

void signal_probe_stop(struct signal_probe probe);

#endif
