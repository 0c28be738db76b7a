/* Sorts transfers into the order of a DXT region: one record for each rank and file, with its writes before
 * its reads. To bound memory use, it scans the transfers several times and collects some of the records in
 * each pass. */
#ifndef DARSHAN_LOG_TRACE_DXT_H
#define DARSHAN_LOG_TRACE_DXT_H

#include "darshan-log/base/buffer.h"
#include "darshan-log/base/hash-map.h"
#include "darshan-log/format.h"

/* Must be zero-initialized, except for the first four members. */
struct dlog_dxt_sorter {
    /* Calls dlog_dxt_sorter_add with the same transfers in every pass. The first pass only counts them, and
     * ignores their segments. */
    void (*scan)(struct dlog_dxt_sorter *dxt);
    /* Receives each record before its segments. The callback fills in `record->host`. */
    void (*on_record)(struct dlog_dxt_sorter *dxt, struct dlog_trace_record *record);
    void (*on_segments)(struct dlog_dxt_sorter *dxt, enum dlog_direction direction,
                        const struct dlog_segment *segments, size_t count);
    void *context;

    struct dlog_hash_map records; /* one struct dlog_dxt_record for each file and rank */
    struct dlog_buffer segments;
    struct dlog_dxt_record *last_record;
    /* The range of segment lists that this pass collects. Record N has lists 2N (writes) and 2N + 1 (reads).
     */
    size_t first, end;
    size_t streamed_count; /* segments of the first list that are buffered at the start of `segments` */
    uint64_t segment_count;
};

void dlog_dxt_sorter_add(struct dlog_dxt_sorter *dxt, int64_t rank, uint64_t file,
                         enum dlog_direction direction, struct dlog_segment segment);
/* Runs all passes, and frees their memory. Returns false if allocation failed. */
bool dlog_dxt_sorter_run(struct dlog_dxt_sorter *dxt);

#endif
