/* Converts an exact or pattern trace to DXT records. */
#ifndef DARSHAN_UTIL_EVENTS_EXPAND_DXT_H
#define DARSHAN_UTIL_EVENTS_EXPAND_DXT_H

#include "darshan-util/include/darshan-reader.h"

struct dlog_dxt_visitor {
    void (*on_record)(void *context, struct dlog_trace_record *record);
    void (*on_segments)(void *context, enum dlog_direction direction, const struct dlog_segment *segments,
                        size_t count);
    void *context;
    const uint64_t *only_file; /* the record id to select, or null for all files */
};

/* Visits the records that the DXT `region` would hold for the log's exact or pattern trace. Changes the
 * reader's selected region. Returns the number of events that the trace dropped. */
uint64_t dlog_expand_to_dxt(struct dlog_reader *log, enum dlog_region region,
                            const struct dlog_dxt_visitor *visitor);

#endif
