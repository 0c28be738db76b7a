/* Bytes transferred over time, in a fixed number of bins whose width doubles as the job runs. The sum of all
 * bins is always exact. */
#ifndef DARSHAN_LOG_FORMAT_HEATMAP_H
#define DARSHAN_LOG_FORMAT_HEATMAP_H

#include "darshan-log/format.h"

#include <stddef.h>

enum { DLOG_HEATMAP_BIN_COUNT = 200, DLOG_INITIAL_BIN_NS = 100000000, DLOG_MAX_DOUBLINGS = 28 };

/* A zero-initialized heat map is empty, and begins at the Unix epoch. */
struct dlog_heatmap {
    int64_t origin_ns;                       /* wall time at which bin 0 begins */
    int64_t doublings;                       /* the number of times that the bin width has doubled */
    int64_t bins[2][DLOG_HEATMAP_BIN_COUNT]; /* bytes in each bin, indexed by enum dlog_direction */
};

static inline int64_t dlog_heatmap_get_bin_ns(const struct dlog_heatmap *map)
{
    return (int64_t)DLOG_INITIAL_BIN_NS << map->doublings;
}

/* Distributes `bytes` evenly over an interval, given in nanoseconds since `map->origin_ns`. Returns the index
 * of the bin that contains `end_ns`. */
int dlog_heatmap_add(struct dlog_heatmap *map, enum dlog_direction direction, int64_t start_ns,
                     int64_t end_ns, int64_t bytes);

/* Adds each bin of `source` to the bin of `target` that contains its midpoint, or to several if it is wider.
 */
void dlog_heatmap_merge(struct dlog_heatmap *target, const struct dlog_heatmap *source);

/* Like dlog_heatmap_merge, for a HEATMAP record from the log of a job that began at `job_start_ns`. */
void dlog_heatmap_merge_record(struct dlog_heatmap *target, const struct dlog_heatmap_record *record,
                               int64_t job_start_ns);

struct dlog_heatmap_encoding {
    struct dlog_heatmap_record header;
    int64_t bins[2 * DLOG_HEATMAP_BIN_COUNT];
};

/* Fills in `record`, except for its id and rank. The bin width and count depend only on `run_time_ns`, so
 * they are the same for all ranks. Returns the size of the record, or 0 if `map` has no bytes. */
size_t dlog_heatmap_encode(const struct dlog_heatmap *map, int64_t run_time_ns,
                           struct dlog_heatmap_encoding *record);

#endif
