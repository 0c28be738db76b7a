/* Merges the state files of terminated processes into one of bounded size, called a summary. Totals stay
 * exact. Trace events are dropped, and counted as dropped. Never calls malloc. */
#ifndef DARSHAN_LOG_STATE_FILE_SUMMARY_H
#define DARSHAN_LOG_STATE_FILE_SUMMARY_H

#include "darshan-log/base/hash-map.h"
#include "darshan-log/state-file/read.h"

/* Must be zero-initialized, except for `max_size`. */
struct dlog_state_summary {
    /* The target size in bytes. Names that do not fit are aggregated by directory, and then in one record for
     * each module, for which the size may be exceeded. */
    size_t max_size;
    struct dlog_buffer file;
    struct dlog_hash_map block_offsets;
};

/* Returns the number of processes that a summary holds, or 0 for the state file of one process. A summary has
 * the negated number as its PID. */
static inline int64_t dlog_count_merged_processes(const struct dlog_state_file *header)
{
    int64_t pid = header->process[PROCESS_PID].i;
    return pid < 0 && pid >= INT32_MIN ? -pid : 0;
}

/* Adds a valid state file, which may be a summary. The first one determines the job, rank and host. */
void dlog_state_summary_add(struct dlog_state_summary *summary, struct dlog_state_file_view view);
/* Completes `summary->file`. Returns false if it is empty or an allocation has failed. */
bool dlog_state_summary_finish(struct dlog_state_summary *summary);
void dlog_state_summary_free(struct dlog_state_summary *summary);

#endif
