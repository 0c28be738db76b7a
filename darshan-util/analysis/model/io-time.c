#include "darshan-util/analysis/model/io-time.h"
#include "darshan-log/base/macros.h"

#include <stdlib.h>

struct rank_lifetime {
    double start, end;
    double io_fraction; /* I/O time divided by the length of the lifetime */
};

static int compare_doubles(const void *left, const void *right)
{
    return DLOG_COMPARE(*(const double *)left, *(const double *)right);
}

static int compare_io_fractions_descending(const void *left, const void *right)
{
    const struct rank_lifetime *a = left, *b = right;
    return DLOG_COMPARE(b->io_fraction, a->io_fraction);
}

/* Returns the first interval from `index` on that no lifetime has covered. `next_uncovered` is a union-find
 * forest; the search halves its paths. */
static size_t find_uncovered_interval(size_t *next_uncovered, size_t index)
{
    while (next_uncovered[index] != index)
        index = next_uncovered[index] = next_uncovered[next_uncovered[index]];
    return index;
}

/* Integrates over time the highest `io_fraction` of the ranks that are running. The starts and ends divide
 * time into intervals, which the lifetimes cover in descending order of `io_fraction`. */
static double integrate_max_io_fraction(struct analysis_context *context, struct rank_lifetime *lifetimes,
                                        size_t count)
{
    double *boundaries = context_allocate(context, 2 * count * sizeof *boundaries), seconds = 0;
    size_t *next_uncovered = context_allocate(context, 2 * count * sizeof *next_uncovered), unique_count = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        boundaries[i] = i % 2 ? lifetimes[i / 2].end : lifetimes[i / 2].start;
        next_uncovered[i] = i;
    }
    qsort(boundaries, 2 * count, sizeof *boundaries, compare_doubles);
    for (size_t i = 0; i < 2 * count; i++)
        if (i == 0 || boundaries[i] > boundaries[unique_count - 1])
            boundaries[unique_count++] = boundaries[i];
    qsort(lifetimes, count, sizeof *lifetimes, compare_io_fractions_descending);
    for (const struct rank_lifetime *lifetime = lifetimes; lifetime < lifetimes + count; lifetime++) {
        size_t index = (double *)bsearch(&lifetime->start, boundaries, unique_count, sizeof *boundaries,
                                         compare_doubles) -
                       boundaries;
        while (boundaries[index = find_uncovered_interval(next_uncovered, index)] < lifetime->end) {
            seconds += lifetime->io_fraction * (boundaries[index + 1] - boundaries[index]);
            next_uncovered[index] = index + 1;
        }
    }
    return seconds;
}

/* For a job without MPI, whose processes can run at different times. Each is assumed to do its I/O evenly
 * over its lifetime. */
static double estimate_io_time_from_lifetimes(struct analysis_context *context)
{
    size_t rank_count = object_map_get_count(&context->ranks), count = 0;
    struct rank_lifetime *lifetimes = context_allocate(context, rank_count * sizeof *lifetimes);
    for (size_t i = 0; i < rank_count; i++) {
        const struct analysis_rank *rank = object_map_get(&context->ranks, i);
        double seconds = rank->seconds + context->analysis->common_rank_seconds;
        if (rank->end > rank->start)
            lifetimes[count++] = (struct rank_lifetime){rank->start, rank->end,
                                                        min_double(1, seconds / (rank->end - rank->start))};
    }
    return integrate_max_io_fraction(context, lifetimes, count);
}

/* The log of a job that never terminated has no run time. The job ran at least until its last transfer. */
static double estimate_run_time(const struct analysis_context *context)
{
    double seconds = 0;
    for (size_t i = 0; i < object_map_get_count(&context->files); i++) {
        const struct analysis_file *file = object_map_get(&context->files, i);
        for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next)
            seconds = max_double(seconds, max_double(stats->last_transfer_time, stats->slowest.seconds));
    }
    return seconds;
}

void compute_job_io_time(struct analysis_context *context)
{
    struct analysis *analysis = context->analysis;
    if (analysis->run_seconds == 0)
        analysis->run_seconds = estimate_run_time(context);
    double max_rank_seconds = 0;
    for (size_t i = 0; i < object_map_get_count(&context->ranks); i++) {
        const struct analysis_rank *rank = object_map_get(&context->ranks, i);
        max_rank_seconds = max_double(max_rank_seconds, rank->seconds);
    }
    double seconds = analysis->common_rank_seconds + max_rank_seconds;
    if (!analysis->mpi && context->nprocs > 1 && seconds > 0) {
        seconds = max_double(seconds, estimate_io_time_from_lifetimes(context));
        context->concurrency = analysis_sum_seconds(analysis->rank_seconds) / seconds;
    }
    analysis->io_seconds = min_double(seconds, analysis->run_seconds);
}
