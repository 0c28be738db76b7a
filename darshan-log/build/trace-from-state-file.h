/* Extracts a process's trace from its state file. The same code runs after a normal exit and after a kill. */
#ifndef DARSHAN_LOG_BUILD_TRACE_FROM_STATE_FILE_H
#define DARSHAN_LOG_BUILD_TRACE_FROM_STATE_FILE_H

#include "darshan-log/build/builder.h"
#include "darshan-log/state-file/read.h"

/* Requires that the state file's records are already in `builder`, because the DXT triggers read their
 * counters. */
void dlog_builder_add_trace(struct dlog_builder *builder, struct dlog_state_file_view view, int64_t rank);

#endif
