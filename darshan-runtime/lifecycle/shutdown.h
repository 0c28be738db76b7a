/* Saves a process's counters when it exits, calls exec or finalizes MPI. */
#ifndef DARSHAN_RUNTIME_LIFECYCLE_SHUTDOWN_H
#define DARSHAN_RUNTIME_LIFECYCLE_SHUTDOWN_H

#include "darshan-runtime/process/process.h"

/* Records the termination reason, the exit `status` and the resource usage in the state file, which is
 * created if necessary. Returns the state file, or null if there is none or the process is not profiled. */
struct dlog_state_file *drt_finalize_state_file(struct drt_process *process, enum dlog_ending reason,
                                                int status);
/* Ensures that the finalized state file is on disk, where `darshan run` or `darshan recover` will find it. */
void drt_save_state_file(struct drt_process *process);
/* Makes all later I/O count toward a new state file, which starts when `previous` ends. `previous` may be
 * null. */
void drt_reset_process_state(const struct dlog_state_file *previous);

/* Finalizes the state file, and then saves it or writes a log, depending on `drt_job.mode`. */
void drt_handle_termination(enum dlog_ending reason, int status);
/* Clears the recorded termination after a failed exec. */
void drt_cancel_termination(void);

#endif
