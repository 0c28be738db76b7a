/* Converts the analysis of one log to the rows that the index stores for its job. */
#ifndef DARSHAN_UTIL_ARCHIVE_INDEX_JOB_ROWS_H
#define DARSHAN_UTIL_ARCHIVE_INDEX_JOB_ROWS_H

#include "darshan-log/base/buffer.h"
#include "darshan-util/analysis/model/analysis.h"

#include <limits.h>

/* Starts zeroed, and can be reused. Release it by freeing `buffer`. */
struct archive_job_rows {
    struct dlog_buffer buffer; /* the rows, in the layout of row-buffer.h */
    char program[NAME_MAX + 1], account[128], queue[128], termination[64];
};

/* Replaces the contents of `rows`. They point into `analysis`, `log_path` and `user_name`, which must outlive
 * their insertion. Returns false if out of memory. */
bool archive_build_job_rows(struct archive_job_rows *rows, const struct analysis *analysis,
                            const char *log_path, int64_t uid, const char *user_name);

#endif
