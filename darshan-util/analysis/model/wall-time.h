/* Converts time that is summed over ranks to wall-clock time. Concurrent ranks cost the job the time of the
 * slowest; the times of processes that run one after another add up.
 *
 * The per-rank sums are stored in the context, so only one accumulator can be in use at a time. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_WALL_TIME_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_WALL_TIME_H

#include "darshan-util/analysis/model/context.h"

/* Starts zeroed. */
struct wall_time_accumulator {
    double common_seconds; /* time that every rank has */
    double rank_seconds;   /* the sum of all time added with wall_time_add */
};

enum time_category { TOTAL_TIME, TRANSFER_TIME, META_TIME };

struct analysis_rank *find_or_create_rank(struct analysis_context *context, int64_t number);

/* Distributes `rank_seconds` over the ranks in the same proportions as the `category` time of `stats`.
 * Returns the part of the slowest rank. */
double wall_time_add(struct analysis_context *context, struct wall_time_accumulator *accumulator,
                     const struct analysis_layer_stats *stats, enum time_category category,
                     double rank_seconds);

/* Adds `seconds` to one rank, for the accumulator that is in use. */
void wall_time_add_to_rank(struct analysis_context *context, int64_t number, double seconds);

/* Returns the accumulated wall-clock time, which is at most the job's I/O time, and resets the accumulator.
 */
double wall_time_finish(struct analysis_context *context, struct wall_time_accumulator *accumulator);

#endif
