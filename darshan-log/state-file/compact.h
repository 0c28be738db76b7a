/* Replaces the state files of a job's terminated processes by summaries (summary.h), while the job runs.
 *
 * A compaction holds the directory's exclusive lock, and never waits for it. It publishes the summary under a
 * temporary name, with the ids of the merged files appended. It then unlinks those files, and renames the
 * summary. If it is killed, the next holder of the lock completes these steps, so each process counts once.
 */
#ifndef DARSHAN_LOG_STATE_FILE_COMPACT_H
#define DARSHAN_LOG_STATE_FILE_COMPACT_H

#include "darshan-log/base/io-worker.h"
#include "darshan-log/state-file/read.h"

struct dlog_compaction {
    struct dlog_io_worker *worker;
    const char *directory;
    const struct dlog_state_file *own_header; /* selects the job and the host */
    /* All files are merged if they have `min_bytes` in total, or else the small ones if there are
     * `min_file_count` of them. */
    uint64_t min_bytes, min_file_count;
    size_t max_summary_size; /* for all summaries together; there is one for each rank */
    bool may_drop_traces;    /* Files with a trace are merged too, unless it has spilled. */
    /* If `header` is not null: the caller's own state, which is merged in any case. */
    struct dlog_state_file_view own_state;
};

/* Returns whether a summary was written, and if there is an `own_state`, whether a summary includes it. */
bool dlog_compact_state_files(const struct dlog_compaction *compaction);

/* Excludes compactions from `directory` until the returned descriptor is closed, completes interrupted
 * ones, and applies loss markers. A collector calls this before it lists the files. Waits at most
 * DLOG_IO_TIMEOUT_SECONDS for the lock. Returns -1 if the directory cannot be opened. */
int dlog_lock_state_directory(const char *directory);

#endif
