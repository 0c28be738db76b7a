/* Writes a copy of a state file to a directory. Never calls malloc. */
#ifndef DARSHAN_LOG_STATE_FILE_COPY_H
#define DARSHAN_LOG_STATE_FILE_COPY_H

#include "darshan-log/base/io-worker.h"
#include "darshan-log/state-file/read.h"

/* Values that the copy has instead of the original's. A null member changes nothing. */
struct dlog_state_file_overrides {
    const struct dlog_job_identity *identity;
    const char *log_path;
    /* A header that holds the termination (PROCESS_ENDING, PROCESS_STATUS and `end_ns`) as the supervisor
     * observed it. It applies only if the process recorded none. */
    const struct dlog_state_file *termination;
};

/* Atomically creates or replaces the copy of `view` in `directory`. `overrides` may be null. Reads nothing
 * beyond `view.size` and `view.spill`: if the header counts more bytes than the view has, the copy ends at
 * the last complete block and is marked as partial. Returns false and sets errno on failure; errno is EINVAL
 * if the header is invalid or of another version, and ETIMEDOUT if the file system does not respond. */
bool dlog_state_file_copy(struct dlog_state_file_view view, const char *directory,
                          const struct dlog_state_file_overrides *overrides);
/* Like dlog_state_file_copy, with the caller's `worker`, which may be null. */
bool dlog_state_file_copy_in_worker(struct dlog_io_worker *worker, struct dlog_state_file_view view,
                                    const char *directory, const struct dlog_state_file_overrides *overrides);

#endif
