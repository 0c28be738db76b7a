#include "darshan-util/analysis/rules/parallel-rules.h"
#include "darshan-util/analysis/rules/cost-model.h"
#include "darshan-util/support/units.h"

#include <inttypes.h>

/* Bandwidth is assumed to scale linearly with ranks or stripes up to this many, which most file systems can
 * serve. */
enum { MAX_USEFUL_PARALLELISM = 8 };

static bool is_parallel_job(struct rule_state *state)
{
    return state->context->analysis->mpi && state->context->nprocs > 1;
}

/* Returns the fraction of the time that is saved if `rank_count` ranks or stripes are used instead of
 * `current_parallelism`. */
static double compute_saved_fraction(int64_t current_parallelism, int64_t rank_count)
{
    return max_double(0,
                      1 - divide_or_zero(current_parallelism, min_int64(rank_count, MAX_USEFUL_PARALLELISM)));
}

static bool uses_collective_io(const struct analysis_file *file)
{
    const struct analysis_layer_stats *mpiio = analysis_find_layer_stats(file, DLOG_IO_MPIIO);
    return mpiio && mpiio->collective_transfers > 0;
}

/* Returns null if POSIX has less than half of the MPI-IO bytes, which means that records are missing from the
 * log. */
static const struct analysis_layer_stats *find_complete_posix_stats(const struct analysis_file *file)
{
    const struct analysis_layer_stats *posix = analysis_find_layer_stats(file, DLOG_IO_POSIX);
    const struct analysis_layer_stats *mpiio = analysis_find_layer_stats(file, DLOG_IO_MPIIO);
    return posix && (!mpiio || sum_read_write(posix->bytes) >= sum_read_write(mpiio->bytes) / 2) ? posix
                                                                                                 : NULL;
}

/* True if one rank transfers at least 90% of the POSIX bytes of a shared file. */
static bool is_serialized_shared_file(const struct analysis_file *file)
{
    const struct analysis_layer_stats *posix = find_complete_posix_stats(file);
    return file->rank_count > 1 && posix && sum_read_write(posix->bytes) >= MIB &&
           posix->slowest.bytes >= 0.9 * sum_read_write(posix->bytes);
}

static void evaluate_single_rank_shared_file(struct rule_state *state, const struct analysis_file *file)
{
    if (!is_serialized_shared_file(file))
        return;
    const struct analysis_layer_stats *posix = find_complete_posix_stats(file);
    double seconds =
        min_double(posix->slowest.seconds - posix->slowest.meta_seconds, get_transfer_seconds(file, posix));
    rule_attribute_rank_time(state, posix->slowest.rank,
                             seconds * compute_saved_fraction(1, file->rank_count));
}

static const char *format_striping_advice(struct rule_state *state, int stripe_count)
{
    return context_format(state->context,
                          "Create the file with more stripes: lfs setstripe -c %d on its directory, or the "
                          "MPI-IO hint striping_factor.",
                          stripe_count);
}

static void describe_single_rank_shared_file(struct rule_state *state, const struct analysis_file *worst_file)
{
    const struct analysis_layer_stats *posix = find_complete_posix_stats(worst_file);
    bool is_collective = uses_collective_io(worst_file);
    bool is_stripe_limited = is_collective && worst_file->stripe_count == 1;
    struct analysis_finding *finding = &state->finding;
    finding->title = is_stripe_limited
                         ? "One rank does the shared file's POSIX I/O, because the file has one stripe"
                         : "One rank does the shared file's POSIX I/O";
    finding->evidence = context_format(
        state->context, "%s ranks share the file, but rank %" PRId64 " transferred %s of its %s, in %s.%s",
        FORMAT_COUNT(worst_file->rank_count), posix->slowest.rank,
        FORMAT_PERCENT(min_double(1, divide_or_zero(posix->slowest.bytes, sum_read_write(posix->bytes)))),
        FORMAT_BYTES(sum_read_write(posix->bytes)), FORMAT_SECONDS(posix->slowest.seconds),
        is_stripe_limited ? " On Lustre, MPI-IO derives the number of aggregators from the stripe count."
                          : "");
    if (is_stripe_limited)
        finding->advice = format_striping_advice(state, 16);
    else if (is_collective)
        finding->advice = "Increase the number of aggregators with the MPI-IO hint cb_nodes.";
    else
        finding->advice = "Let each rank read or write its own part, with collective MPI-IO.";
    rule_set_finding_rank(state, posix->slowest.rank);
}

/* Sets `sole_io_rank`, its `bytes`, and the job's `total_bytes`. Returns false if there is no such rank. */
static bool find_sole_io_rank(struct rule_state *state)
{
    const struct object_map *ranks = &state->context->ranks;
    state->sole_io_rank = -1;
    state->total_bytes = sum_read_write(state->context->analysis->bytes);
    for (size_t i = 0; is_parallel_job(state) && i < object_map_get_count(ranks); i++) {
        const struct analysis_rank *rank = object_map_get(ranks, i);
        if (rank->bytes >= MIB && rank->bytes >= 0.9 * state->total_bytes) {
            state->sole_io_rank = rank->rank;
            state->bytes = rank->bytes;
        }
    }
    return state->sole_io_rank >= 0;
}

static bool is_accessed_only_by(const struct analysis_file *file, int64_t rank)
{
    return file->rank_count == 1 && file->layer_stats->slowest.rank == rank;
}

static void evaluate_single_rank(struct rule_state *state, const struct analysis_file *file)
{
    if (is_accessed_only_by(file, state->sole_io_rank) && sum_read_write(file->bytes) > 0)
        rule_attribute_rank_time(state, state->sole_io_rank,
                                 file->seconds * compute_saved_fraction(1, state->context->nprocs));
}

static void describe_single_rank(struct rule_state *state, const struct analysis_file *worst_file)
{
    (void)worst_file;
    state->finding.title = "One rank does all the I/O";
    state->finding.evidence =
        context_format(state->context, "Of %s ranks, rank %" PRId64 " alone transferred %s of the job's %s.",
                       FORMAT_COUNT(state->context->nprocs), state->sole_io_rank,
                       FORMAT_PERCENT(min_double(1, divide_or_zero(state->bytes, state->total_bytes))),
                       FORMAT_BYTES(state->total_bytes));
    state->finding.advice =
        "Let each rank read or write its own part, through MPI-IO, parallel HDF5 or PnetCDF.";
    rule_set_finding_rank(state, state->sole_io_rank);
}

/* Collective I/O is excluded, because there the rank with the most time is the one that waits for the others.
 * Files that the two single-rank rules cover are also excluded. */
static bool is_relevant_to_straggler(const struct rule_state *state, const struct analysis_file *file)
{
    return file->file_system && !uses_collective_io(file) && !is_serialized_shared_file(file) &&
           !is_accessed_only_by(file, state->sole_io_rank);
}

/* Sets `state->straggler`. Returns false unless the slowest rank takes twice the mean time of the other
 * active ranks. */
static bool find_straggler(struct rule_state *state)
{
    struct analysis_context *context = state->context;
    if (!is_parallel_job(state))
        return false;
    find_sole_io_rank(state);
    state->bytes = state->total_bytes = 0;

    struct wall_time_accumulator wall_time = {0};
    int64_t active_rank_count = 0;
    for (size_t i = 0; i < object_map_get_count(&context->files); i++) {
        const struct analysis_file *file = object_map_get(&context->files, i);
        if (!is_relevant_to_straggler(state, file))
            continue;
        for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next) {
            wall_time_add(context, &wall_time, stats, TOTAL_TIME, stats->outermost_rank_seconds);
            active_rank_count = max_int64(active_rank_count, stats->rank_count);
        }
    }
    const struct analysis_rank *slowest = NULL;
    for (size_t i = 0; i < context->accumulated_rank_count; i++) {
        const struct analysis_rank *rank = context->accumulated_ranks[i];
        if (!slowest || rank->accumulated_seconds > slowest->accumulated_seconds)
            slowest = rank;
    }
    active_rank_count = max_int64(active_rank_count, context->accumulated_rank_count);
    double seconds = slowest ? slowest->accumulated_seconds + wall_time.common_seconds : 0;
    double others_mean_seconds =
        divide_or_zero(max_double(0, wall_time.rank_seconds - seconds), active_rank_count - 1);
    wall_time_finish(context, &wall_time);
    if (!slowest || active_rank_count < 2 || seconds < 2 * others_mean_seconds ||
        seconds - others_mean_seconds < MIN_WAIT_SECONDS)
        return false;
    state->straggler = (struct straggler){slowest->rank, active_rank_count, seconds, others_mean_seconds};
    return true;
}

static void evaluate_straggler(struct rule_state *state, const struct analysis_file *file)
{
    const struct straggler *straggler = &state->straggler;
    const struct analysis_layer_stats *top_stats = file->layer_stats;
    if (!top_stats || !is_relevant_to_straggler(state, file))
        return;
    add_saturating(&state->total_bytes, sum_read_write(top_stats->bytes));
    if (top_stats->slowest.rank != straggler->rank)
        return;
    double mean_seconds =
        (straggler->seconds + straggler->others_mean_seconds * (straggler->active_rank_count - 1)) /
        straggler->active_rank_count;
    rule_attribute_rank_time(state, straggler->rank, file->seconds * (1 - mean_seconds / straggler->seconds));
    add_saturating(&state->bytes, top_stats->slowest.bytes);
}

static void describe_straggler(struct rule_state *state, const struct analysis_file *worst_file)
{
    (void)worst_file;
    const struct straggler *straggler = &state->straggler;
    int64_t other_count = straggler->active_rank_count - 1;
    double others_mean_bytes = divide_or_zero(max_int64(0, state->total_bytes - state->bytes), other_count);
    state->finding.title = "I/O load imbalance: one rank is a straggler";
    state->finding.evidence = context_format(
        state->context, "Rank %" PRId64 " took %s to transfer %s. The mean of the other %s was %s for %s.",
        straggler->rank, FORMAT_SECONDS(straggler->seconds), FORMAT_BYTES(state->bytes),
        FORMAT_COUNT(other_count), FORMAT_SECONDS(straggler->others_mean_seconds),
        FORMAT_BYTES(others_mean_bytes));
    if (state->bytes > 1.5 * others_mean_bytes)
        state->finding.advice = "Distribute the data more evenly across the ranks.";
    else
        state->finding.advice = "The rank transfers no more data than the others: check for extra calls on "
                                "that rank, or for a slow node or storage target (OST).";
    rule_set_finding_rank(state, straggler->rank);
}

/* The time in a file's collective calls. That of the slowest rank consists of file I/O, waiting for the last
 * rank to arrive, and data exchange. */
struct collective_times {
    const struct analysis_layer_stats *mpiio; /* null if the file has no usable collective I/O data */
    double max_seconds, min_seconds;          /* the maximum and minimum time among the ranks */
    double file_io_seconds, wait_seconds, exchange_seconds;
};

static struct collective_times compute_collective_times(const struct analysis_file *file)
{
    const struct analysis_layer_stats *mpiio = analysis_find_layer_stats(file, DLOG_IO_MPIIO);
    const struct analysis_layer_stats *posix = find_complete_posix_stats(file);
    if (!mpiio || !mpiio->collective_transfers || !posix || mpiio->rank_count < 2)
        return (struct collective_times){0};
    struct collective_times times = {mpiio, mpiio->slowest.seconds, mpiio->multi_rank->fastest.seconds,
                                     posix->slowest.seconds};
    const dlog_word *levels = file->attribution ? file->attribution->levels : NULL;
    if (levels && levels[LEVELS_F_MAX_RANK_COLLECTIVE_TIME].f > 0) {
        double collective_seconds = levels[LEVELS_F_TIME_1].f + levels[LEVELS_F_TIME_3].f;
        times.max_seconds = levels[LEVELS_F_MAX_RANK_COLLECTIVE_TIME].f;
        times.min_seconds = levels[LEVELS_F_MIN_RANK_COLLECTIVE_TIME].f;
        times.file_io_seconds = min_double(
            times.file_io_seconds, max_double(0, collective_seconds - levels[LEVELS_F_EXCHANGE_TIME].f));
    }
    double non_io_seconds = max_double(0, times.max_seconds - times.file_io_seconds);
    times.wait_seconds = min_double(non_io_seconds, max_double(0, times.max_seconds - times.min_seconds));
    times.exchange_seconds = non_io_seconds - times.wait_seconds;
    return times;
}

static void evaluate_late_arrival(struct rule_state *state, const struct analysis_file *file)
{
    struct collective_times times = compute_collective_times(file);
    if (times.mpiio && times.wait_seconds >= MIN_WAIT_SECONDS && times.wait_seconds >= times.max_seconds / 4)
        rule_attribute_rank_time(state, times.mpiio->slowest.rank, times.wait_seconds);
}

/* The last rank to arrive has the shortest wait, and therefore the minimum time in collective calls. */
static void describe_late_arrival(struct rule_state *state, const struct analysis_file *worst_file)
{
    struct collective_times times = compute_collective_times(worst_file);
    int64_t last_rank = analysis_find_layer_stats(worst_file, DLOG_IO_MPIIO)->multi_rank->fastest.rank;
    state->finding.title = "Ranks arrive late at collective I/O calls";
    state->finding.evidence = context_format(
        state->context,
        "One rank spent %s in the file's collective calls, but the last to arrive, rank %" PRId64
        ", only %s. File I/O accounts for %s.",
        FORMAT_SECONDS(times.max_seconds), last_rank, FORMAT_SECONDS(times.min_seconds),
        FORMAT_SECONDS(times.file_io_seconds));
    state->finding.advice =
        "The cause is load imbalance, not the file system: balance the computation that precedes the call.";
    rule_set_finding_rank(state, last_rank);
}

static void evaluate_collective_overhead(struct rule_state *state, const struct analysis_file *file)
{
    struct collective_times times = compute_collective_times(file);
    if (!times.mpiio || times.exchange_seconds < MIN_WAIT_SECONDS ||
        times.exchange_seconds < times.max_seconds / 3)
        return;
    double fraction = min_double(1, divide_or_zero(times.exchange_seconds, times.mpiio->slowest.seconds));
    rule_attribute_time(state, times.mpiio, TOTAL_TIME,
                        analysis_get_inclusive_seconds(times.mpiio) * fraction);
}

static void describe_collective_overhead(struct rule_state *state, const struct analysis_file *worst_file)
{
    struct collective_times times = compute_collective_times(worst_file);
    const struct analysis_layer_stats *mpiio = analysis_find_layer_stats(worst_file, DLOG_IO_MPIIO);
    state->finding.title = "Collective overhead: much of the time in MPI-IO is not file I/O";
    state->finding.evidence = context_format(
        state->context,
        "Each of %s ranks spent %s or more in MPI-IO, but none over %s in the underlying POSIX calls. The "
        "rest is data exchange and synchronization, in %s collective calls per rank (mean size %s).",
        FORMAT_COUNT(mpiio->rank_count), FORMAT_SECONDS(times.min_seconds),
        FORMAT_SECONDS(times.file_io_seconds), FORMAT_COUNT(mpiio->collective_transfers / mpiio->rank_count),
        FORMAT_BYTES(divide_or_zero(sum_read_write(mpiio->bytes), sum_read_write(mpiio->transfers))));
    state->finding.advice =
        "Make fewer, larger collective calls, and use more aggregators (hint cb_nodes; more stripes on "
        "Lustre). To see whether ranks arrive late, time a barrier before the call.";
}

/* Attributes the request overhead of small independent calls beyond 8 per rank, and three quarters of the
 * time of independent calls through a non-contiguous view (level 2). */
static void evaluate_independent_io(struct rule_state *state, const struct analysis_file *file)
{
    const struct analysis_layer_stats *mpiio = analysis_find_layer_stats(file, DLOG_IO_MPIIO);
    if (!mpiio || mpiio->rank_count < 2)
        return;
    double call_count = sum_read_write(mpiio->transfers),
           independent_count = call_count - mpiio->collective_transfers;
    const dlog_word *levels = file->attribution ? file->attribution->levels : NULL;
    double contiguous_seconds =
        levels ? levels[LEVELS_F_TIME_0].f
               : get_transfer_seconds(file, mpiio) * divide_or_zero(independent_count, call_count);
    double small_count =
        min_double(independent_count, mpiio->transfers_up_to_100k - mpiio->collective_transfers) -
        8.0 * mpiio->rank_count;
    double wasted_seconds =
        small_count > 0 ? contiguous_seconds * compute_overhead_fraction(file, small_count, call_count,
                                                                         sum_read_write(mpiio->bytes))
                        : 0;
    wasted_seconds += levels ? 0.75 * levels[LEVELS_F_TIME_2].f : 0;
    if (wasted_seconds == 0)
        return;
    rule_attribute_time(state, mpiio, TRANSFER_TIME,
                        min_double(wasted_seconds, analysis_get_inclusive_seconds(mpiio)));
    add_saturating(&state->occurrences, independent_count);
    add_saturating(&state->total_calls, call_count);
    add_saturating(&state->total_bytes, sum_read_write(mpiio->bytes));
}

static void describe_independent_io(struct rule_state *state, const struct analysis_file *worst_file)
{
    bool is_noncontiguous = worst_file->attribution && worst_file->attribution->levels[LEVELS_CALLS_2].i;
    struct analysis_finding *finding = &state->finding;
    finding->title = "Independent MPI-IO calls that should be collective";
    finding->evidence = context_format(
        state->context,
        "%s of %s transfers (mean size %s) were independent%s, although %s ranks share the file.",
        FORMAT_COUNT(state->occurrences), FORMAT_COUNT(state->total_calls),
        FORMAT_BYTES(divide_or_zero(state->total_bytes, state->total_calls)),
        is_noncontiguous ? ", through a non-contiguous file view" : "", FORMAT_COUNT(worst_file->rank_count));
    if (worst_file->layer_stats->layer == DLOG_IO_HDF5)
        finding->advice = "Request collective transfers with H5Pset_dxpl_mpio and H5FD_MPIO_COLLECTIVE.";
    else if (worst_file->layer_stats->layer == DLOG_IO_PNETCDF)
        finding->advice =
            "Use the _all calls, or post non-blocking calls and complete them with ncmpi_wait_all.";
    else
        finding->advice = "Describe each rank's blocks with MPI_File_set_view, and transfer them in one "
                          "MPI_File_write_all or MPI_File_read_all.";
}

/* If the POSIX records are missing, half of the MPI-IO time is assumed to be file I/O. */
static void evaluate_poor_striping(struct rule_state *state, const struct analysis_file *file)
{
    if (!file->stripe_count || sum_read_write(file->bytes) < 256 * MIB)
        return;
    /* The single_rank_shared_file rule reports this case, with the same advice. */
    if (is_serialized_shared_file(file) && uses_collective_io(file) && file->stripe_count == 1)
        return;
    const struct analysis_layer_stats *posix = find_complete_posix_stats(file);
    const struct analysis_layer_stats *stats = posix ? posix : analysis_find_layer_stats(file, DLOG_IO_MPIIO);
    double fraction = compute_saved_fraction(file->stripe_count, file->rank_count);
    if (stats && fraction > 0)
        rule_attribute_time(state, stats, TRANSFER_TIME,
                            get_transfer_seconds(file, stats) * fraction * (posix ? 1 : 0.5));
}

static void describe_poor_striping(struct rule_state *state, const struct analysis_file *worst_file)
{
    int stripe_count = worst_file->stripe_count;
    state->finding.title = "Lustre stripe count is too low for shared files";
    state->finding.evidence = context_format(
        state->context,
        "%s %s transferred %s through a file with %d stripe%s, and therefore through %d storage target%s "
        "(OST).",
        FORMAT_COUNT(worst_file->rank_count),
        analysis_get_rank_noun(state->context->analysis, worst_file->rank_count),
        FORMAT_BYTES(sum_read_write(worst_file->bytes)), stripe_count, get_plural_suffix(stripe_count),
        stripe_count, get_plural_suffix(stripe_count));
    state->finding.advice = format_striping_advice(state, min_int64(worst_file->rank_count, 16));
}

const struct rule parallel_rules[] = {
    {"single_rank_shared_file", 0, evaluate_single_rank_shared_file, describe_single_rank_shared_file,
     is_parallel_job},
    {"single_rank", 0, evaluate_single_rank, describe_single_rank, find_sole_io_rank},
    {"straggler", 0, evaluate_straggler, describe_straggler, find_straggler},
    {"late_arrival", 0, evaluate_late_arrival, describe_late_arrival, is_parallel_job},
    {"collective_overhead", 0, evaluate_collective_overhead, describe_collective_overhead, is_parallel_job},
    {"independent_io", 0, evaluate_independent_io, describe_independent_io, is_parallel_job},
    {"poor_striping", 0, evaluate_poor_striping, describe_poor_striping},
    {0},
};
