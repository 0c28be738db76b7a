/* Initializes a new state file in memory. */
#ifndef DARSHAN_LOG_STATE_FILE_INITIALIZE_H
#define DARSHAN_LOG_STATE_FILE_INITIALIZE_H

#include "darshan-log/state-file/disk-layout.h"

/* Fills in the zeroed `header` for the calling process. */
void dlog_state_file_init(struct dlog_state_file *header, const struct dlog_job_identity *identity,
                          int64_t start_ns);

/* Appends a string block, and returns its offset. The caller guarantees the capacity for it. */
uint32_t dlog_state_file_append_string(struct dlog_state_file *header, const char *text);

#endif
