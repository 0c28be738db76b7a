/* Builds a log from parts. */
#ifndef DARSHAN_RUNTIME_MPI_PARTS_MERGE_PARTS_H
#define DARSHAN_RUNTIME_MPI_PARTS_MERGE_PARTS_H

#include "darshan-log/base/buffer.h"
#include "darshan-log/base/io-worker.h"
#include "darshan-runtime/process/process.h"

struct drt_part_list {
    struct dlog_io_worker *worker;
    const char *directory;
    struct dlog_buffer ids; /* a uint64_t for each part */
};

/* Writes the log of the MPI_COMM_WORLD of `process` from `parts`. If `log_path` is not empty, the log
 * replaces that file. Otherwise it is a new file at the lowest rank's log path, and `log_path` receives its
 * actual path. Sets `has_all_ranks`. Returns 0 or an errno value. */
int drt_merge_parts(struct drt_process *process, const struct drt_part_list *parts, char log_path[PATH_MAX],
                    bool *has_all_ranks);

#endif
