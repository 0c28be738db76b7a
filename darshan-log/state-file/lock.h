/* The file lock that shows whether the process of a state file is still running. */
#ifndef DARSHAN_LOG_STATE_FILE_LOCK_H
#define DARSHAN_LOG_STATE_FILE_LOCK_H

#include "darshan-log/base/io-worker.h"

/* Takes the exclusive lock on the state file `fd`, and returns a one-byte mapping that holds it, or null on
 * failure. The lock needs no open descriptor. Children do not inherit the mapping, so the lock ends with the
 * process. */
void *dlog_state_file_lock(int fd);
/* Returns whether a process holds the lock of the state file `fd`. If not, `fd` holds a shared lock on
 * return. */
bool dlog_state_file_is_live(int fd);
bool dlog_state_file_is_live_in_worker(struct dlog_io_worker *worker, int fd);

#endif
