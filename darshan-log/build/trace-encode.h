/* Converts the traces of a builder to the content of a log's DXT, EXACT or PATTERN regions. */
#ifndef DARSHAN_LOG_BUILD_TRACE_ENCODE_H
#define DARSHAN_LOG_BUILD_TRACE_ENCODE_H

#include "darshan-log/build/builder.h"
#include "darshan-log/format/trace-regions.h"
#include "darshan-log/trace/ranks.h"

/* Sends the content of `region` that comes from state files to `sink`. For DLOG_PATTERN, that is one pattern
 * for each rank, as input for a struct dlog_rank_merger. */
void dlog_encode_traces(struct dlog_builder *builder, enum dlog_region region, dlog_sink *sink,
                        void *context);
/* Sends the content of `region` as a log stores it: the traces loaded from other logs, and then those from
 * state files, with the patterns of similar ranks merged. */
void dlog_encode_final_traces(struct dlog_builder *builder, enum dlog_region region, dlog_sink *sink,
                              void *context);

#endif
