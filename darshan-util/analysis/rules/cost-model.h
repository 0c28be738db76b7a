/* The cost model that the rules share. A request costs a fixed overhead plus time in proportion to its size.
 */
#ifndef DARSHAN_UTIL_ANALYSIS_RULES_COST_MODEL_H
#define DARSHAN_UTIL_ANALYSIS_RULES_COST_MODEL_H

#include "darshan-util/analysis/model/context.h"

static inline bool is_on_network_file_system(const struct analysis_file *file)
{
    return file->file_system->is_network || file->stripe_count;
}

/* Returns the fixed overhead of one request, as the number of bytes whose transfer takes the same time. */
static inline double get_request_overhead_bytes(const struct analysis_file *file)
{
    return is_on_network_file_system(file) ? 256 * KIB : 16 * KIB;
}

/* Of the time of `total_requests` requests that transferred `total_bytes`, returns the fraction that is the
 * fixed overhead of `request_count` of them. */
static inline double compute_overhead_fraction(const struct analysis_file *file, double request_count,
                                               double total_requests, double total_bytes)
{
    double overhead_bytes = get_request_overhead_bytes(file);
    return divide_or_zero(request_count * overhead_bytes, total_requests * overhead_bytes + total_bytes);
}

/* Returns 0 for a log without a trailer, which includes the sync time in the write time. */
static inline double get_sync_seconds(const struct analysis_file *file)
{
    return file->meta ? file->meta->rank_seconds[META_INDEX(SYNC)] : 0;
}

/* Returns the time in reads and writes, summed over ranks. It excludes syncs if the log records them
 * separately. */
static inline double get_transfer_seconds(const struct analysis_file *file,
                                          const struct analysis_layer_stats *stats)
{
    double sync_seconds = stats->layer == DLOG_IO_STDIO ? 0 : get_sync_seconds(file);
    return stats->rank_seconds[DLOG_READ] + max_double(0, stats->rank_seconds[DLOG_WRITE] - sync_seconds);
}

#endif
