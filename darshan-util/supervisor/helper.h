/* Runs a function in a child process, so that neither a crash nor an unresponsive file system can keep the
 * supervisor from starting the command or from returning its status. The function passes results through
 * shared memory. The caller needs no free descriptor and no particular signal state. */
#ifndef DARSHAN_UTIL_SUPERVISOR_HELPER_H
#define DARSHAN_UTIL_SUPERVISOR_HELPER_H

#include "darshan-util/support/error.h"

struct supervisor_helper {
    bool (*function)(void *context, const struct dlog_message_handler *message_handler);
    void *context;
    /* Is called in the caller's process, after the helper has terminated. May be NULL. */
    const struct dlog_message_handler *message_handler;
    /* The helper is killed after this time without progress, which is measured as CPU time. */
    int timeout_ms;
    /* Allows a longer wait in a system call that a signal interrupts. A wait for a file lock is
     * interruptible, and one for an unresponsive server is not. */
    bool may_wait_for_locks;
    /* The helper has no other descriptor of the caller, because it can be stuck even after it is killed. */
    bool inherits_stderr;
};

/* Returns the function's result, 0 or 1. Returns -1 if there is none, with errno ETIMEDOUT, ECANCELED if the
 * helper crashed, or the error of fork. */
int supervisor_run_helper(const struct supervisor_helper *helper);

#endif
