/* The descriptors that the supervisor has inherited. A copy of one would keep a pipe from reaching EOF or
 * raising SIGPIPE, or a lock from being released, when the command closes its own. So they are closed once
 * the command is started.
 *
 * A few are retained for as long as the command has the same file open. The kernel reports no event for that,
 * so it is polled. */
#ifndef DARSHAN_UTIL_SUPERVISOR_DESCRIPTORS_H
#define DARSHAN_UTIL_SUPERVISOR_DESCRIPTORS_H

#include <stdbool.h>
#include <sys/types.h>

enum { SUPERVISOR_MAX_RETAINED_DESCRIPTORS = 16 };

struct supervisor_retained_descriptors {
    int fds[SUPERVISOR_MAX_RETAINED_DESCRIPTORS]; /* in ascending order; -1 once released */
    bool was_closed_by_command[SUPERVISOR_MAX_RETAINED_DESCRIPTORS]; /* at the most recent poll */
    int count;
    bool has_released_stderr;
};

/* Closes all descriptors except `kept_fds`, which is in ascending order. */
void supervisor_close_descriptors(const int *kept_fds, int kept_count);

/* Tests for a lock of fcntl(F_SETLK). It survives exec but not fork, because it belongs to the descriptor
 * table. */
bool supervisor_has_posix_lock(void);
/* Gives the caller a copy of the descriptor table that it shares with another process, which keeps the POSIX
 * locks. */
void supervisor_unshare_descriptors(void);

/* Closes all descriptors except those that it stores in `retained`. Also leaves the current directory, which
 * would keep its file system from being unmounted. */
void supervisor_close_inherited_descriptors(struct supervisor_retained_descriptors *retained);

/* Releases the retained descriptors whose file `command` did not have open at this call and at the previous
 * one. A single call could miss a descriptor that is being moved, and many programs close stderr just before
 * they exit. Returns true if the next call may release one. */
bool supervisor_poll_retained_descriptors(struct supervisor_retained_descriptors *retained, pid_t command);

/* Opens stderr again if it was released. That fails for a socket, and for a pipe without a reader. */
void supervisor_restore_stderr(const struct supervisor_retained_descriptors *retained);

#endif
