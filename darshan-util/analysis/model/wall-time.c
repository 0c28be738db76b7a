#include "darshan-util/analysis/model/wall-time.h"
#include "darshan-util/support/array.h"

struct analysis_rank *find_or_create_rank(struct analysis_context *context, int64_t number)
{
    struct analysis_rank *rank = context_find_or_insert(context, &context->ranks, number, sizeof *rank, NULL);
    rank->rank = number;
    return rank;
}

void wall_time_add_to_rank(struct analysis_context *context, int64_t number, double seconds)
{
    if (!(seconds > 0))
        return;
    struct analysis_rank *rank = find_or_create_rank(context, number);
    if (rank->accumulated_seconds == 0) {
        /* The list is emptied after every directory. A separate capacity avoids reallocating it each time. */
        if (context->accumulated_rank_count == context->accumulated_rank_capacity &&
            !dlog_array_grow(&context->accumulated_ranks, context->accumulated_rank_capacity++,
                             sizeof(void *)))
            context_abort(context);
        context->accumulated_ranks[context->accumulated_rank_count++] = rank;
    }
    rank->accumulated_seconds += seconds;
}

static double select_time(enum time_category category, double total_seconds, double meta_seconds)
{
    return category == TOTAL_TIME  ? total_seconds
           : category == META_TIME ? meta_seconds
                                   : max_double(0, total_seconds - meta_seconds);
}

double wall_time_add(struct analysis_context *context, struct wall_time_accumulator *accumulator,
                     const struct analysis_layer_stats *stats, enum time_category category,
                     double rank_seconds)
{
    if (!(rank_seconds > 0))
        return 0;
    double slowest_fraction = divide_or_zero(
        select_time(category, stats->slowest.seconds, stats->slowest.meta_seconds),
        select_time(category, analysis_get_inclusive_seconds(stats), stats->rank_seconds[ANALYSIS_META]));
    double slowest_seconds =
        rank_seconds * min_double(1, max_double(slowest_fraction, 1.0 / stats->rank_count));
    double seconds_per_other_rank =
        context->nprocs > 1 ? max_double(0, rank_seconds - slowest_seconds) / (context->nprocs - 1) : 0;
    accumulator->common_seconds += seconds_per_other_rank;
    accumulator->rank_seconds += rank_seconds;
    wall_time_add_to_rank(context, stats->slowest.rank, slowest_seconds - seconds_per_other_rank);
    return slowest_seconds;
}

double wall_time_finish(struct analysis_context *context, struct wall_time_accumulator *accumulator)
{
    double max_rank_seconds = 0;
    for (size_t i = 0; i < context->accumulated_rank_count; i++) {
        struct analysis_rank *rank = context->accumulated_ranks[i];
        max_rank_seconds = max_double(max_rank_seconds, rank->accumulated_seconds);
        rank->accumulated_seconds = 0;
    }
    double serial_seconds = divide_or_zero(accumulator->rank_seconds, context->concurrency);
    double seconds = max_double(accumulator->common_seconds + max_rank_seconds, serial_seconds);
    context->accumulated_rank_count = 0;
    *accumulator = (struct wall_time_accumulator){0};
    return min_double(seconds, context->analysis->io_seconds);
}
