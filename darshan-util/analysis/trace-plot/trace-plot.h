/* A summary of a trace with a bounded size: the job's I/O phases, and plots of offset against time for the
 * files with the most I/O time. Times are in microseconds since the job started. */
#ifndef DARSHAN_UTIL_ANALYSIS_TRACE_PLOT_TRACE_PLOT_H
#define DARSHAN_UTIL_ANALYSIS_TRACE_PLOT_TRACE_PLOT_H

#include "darshan-util/include/darshan-events.h"

/* One transfer, or the bounding box of several nearby transfers in the same direction. */
struct plot_rect {
    uint64_t cell_key; /* identifies the grid cell; the lowest bit is the direction */
    int64_t start, end, start_offset, end_offset;
    int64_t bytes, call_count;
    int64_t rank; /* -1 if the transfers are from several ranks */
};

static inline enum dlog_direction plot_rect_get_direction(const struct plot_rect *rect)
{
    return rect->cell_key & 1;
}

/* The transfers of one file at one layer. */
struct trace_plot {
    const char *name;
    enum dlog_layer layer;
    int64_t call_count;
    double rank_seconds;
    struct plot_rect *rects;
    size_t rect_count;
};

struct trace_phase {
    int64_t start, end;
    int64_t bytes[2], transfers[2];
};

struct analysis_trace {
    enum dlog_trace_kind kind;
    int64_t event_count, dropped_event_count;
    bool is_truncated;        /* the trace has more events than the `event_count` that were read */
    struct trace_plot *plots; /* by I/O time, descending */
    struct trace_phase *phases;
    size_t plot_count, omitted_plot_count, total_rect_count, phase_count;
};

#endif
