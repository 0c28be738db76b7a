#include "darshan-util/analysis/rules/transfer-rules.h"
#include "darshan-util/analysis/model/layer-classes.h"
#include "darshan-util/analysis/rules/cost-model.h"
#include "darshan-util/support/units.h"

/* Any use of a file needs a few requests, so this many per open are not counted as avoidable. */
enum { UNAVOIDABLE_REQUESTS_PER_OPEN = 4 };

/* A rank can use an inherited descriptor, so every rank counts as at least one open. */
static double count_effective_opens(const struct analysis_layer_stats *stats)
{
    return max_int64(stats->opens, stats->rank_count);
}

static int64_t count_small_transfers(const struct analysis_file *file,
                                     const struct analysis_layer_stats *stats)
{
    return min_int64(is_on_network_file_system(file) ? stats->transfers_up_to_100k
                                                     : stats->transfers_up_to_10k,
                     sum_read_write(stats->transfers));
}

static void evaluate_small_requests(struct rule_state *state, const struct analysis_file *file)
{
    for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next) {
        if (!is_file_system_layer(stats->layer))
            continue;
        int64_t request_count = sum_read_write(stats->transfers),
                small_count = count_small_transfers(file, stats);
        /* The stdio buffer combines writes, so only a flush is a request to the file system. */
        if (stats->layer == DLOG_IO_STDIO) {
            request_count = min_int64(stats->syncs, stats->transfers[DLOG_WRITE]);
            small_count =
                divide_or_zero(stats->bytes[DLOG_WRITE], request_count) < 2 * KIB ? request_count : 0;
        }
        double avoidable_count = small_count - UNAVOIDABLE_REQUESTS_PER_OPEN * count_effective_opens(stats);
        if (avoidable_count <= 0)
            continue;
        double fraction =
            compute_overhead_fraction(file, avoidable_count, request_count, sum_read_write(stats->bytes));
        rule_attribute_time(state, stats, TRANSFER_TIME, get_transfer_seconds(file, stats) * fraction);
        add_saturating(&state->occurrences, small_count);
        add_saturating(&state->total_calls, request_count);
        add_saturating(&state->total_bytes, sum_read_write(stats->bytes));
    }
}

static void describe_small_requests(struct rule_state *state, const struct analysis_file *worst_file)
{
    const struct analysis_layer_stats *posix = analysis_find_layer_stats(worst_file, DLOG_IO_POSIX);
    const struct analysis_layer_stats *stdio = analysis_find_layer_stats(worst_file, DLOG_IO_STDIO);
    enum dlog_io_layer top_layer = worst_file->layer_stats->layer;
    struct analysis_finding *finding = &state->finding;
    finding->title = "Many small I/O requests";
    finding->evidence = context_format(
        state->context, "%s of %s requests transferred %s or less; the mean request size was %s.",
        FORMAT_COUNT(state->occurrences), FORMAT_COUNT(state->total_calls),
        is_on_network_file_system(worst_file) ? "100 KiB" : "10 KiB",
        FORMAT_BYTES(divide_or_zero(state->total_bytes, state->total_calls)));
    if (is_high_level_layer(top_layer))
        finding->advice = "Read and write larger selections in each call, and use chunks of 1 MiB or more.";
    else if (top_layer == DLOG_IO_MPIIO)
        finding->advice = "Transfer more data in each MPI-IO call, and use collective I/O so that MPI can "
                          "aggregate the requests.";
    else if (stdio && stdio->syncs > (posix ? sum_read_write(posix->transfers) : 0))
        finding->advice = "Flush the stream less often: each fflush or std::endl causes a write system call.";
    else
        finding->advice = "Buffer the data, and read or write 1 MiB or more in each call.";
}

/* Half of all random requests go to a lower offset, so the number of seeks is twice that of the backward
 * requests. A seek is assumed to cost half of a request's time, and a smaller fraction as requests grow
 * beyond 1 MiB. */
static void evaluate_random_access(struct rule_state *state, const struct analysis_file *file)
{
    const struct analysis_layer_stats *posix = analysis_find_layer_stats(file, DLOG_IO_POSIX);
    if (!posix)
        return;
    double request_count = sum_read_write(posix->transfers);
    double backward_count = request_count - posix->sequential - 2 * count_effective_opens(posix);
    if (backward_count <= 0 || backward_count < request_count / 4)
        return;
    double seek_count = min_double(request_count, 2 * backward_count);
    rule_attribute_time(
        state, posix, TRANSFER_TIME,
        get_transfer_seconds(file, posix) *
            divide_or_zero(seek_count * MIB, request_count * MIB + sum_read_write(posix->bytes)) / 2);
    add_saturating(&state->occurrences, backward_count);
    add_saturating(&state->total_calls, request_count);
    add_saturating(&state->total_bytes, sum_read_write(posix->bytes));
}

static void describe_random_access(struct rule_state *state, const struct analysis_file *worst_file)
{
    (void)worst_file;
    state->finding.title = "Random access";
    state->finding.evidence =
        context_format(state->context,
                       "%s of %s requests (mean size %s) were non-sequential: they accessed a lower offset "
                       "than the previous request.",
                       FORMAT_PERCENT(divide_or_zero(state->occurrences, state->total_calls)),
                       FORMAT_COUNT(state->total_calls),
                       FORMAT_BYTES(divide_or_zero(state->total_bytes, state->total_calls)));
    state->finding.advice =
        "Sort the requests by offset, or transfer the whole range once and reorder it in memory.";
}

/* A misaligned request is assumed to touch one extra block. Consecutive requests are exempt, because the page
 * cache combines them. */
static void evaluate_misaligned_access(struct rule_state *state, const struct analysis_file *file)
{
    const struct analysis_layer_stats *posix = analysis_find_layer_stats(file, DLOG_IO_POSIX);
    if (!posix || posix->alignment < 512)
        return;
    double request_count = sum_read_write(posix->transfers), bytes = sum_read_write(posix->bytes);
    double misaligned_count =
        min_double(posix->misaligned, request_count - posix->consecutive - count_effective_opens(posix));
    if (misaligned_count <= 0 || misaligned_count < request_count / 4 ||
        bytes < request_count * posix->alignment / 2)
        return;
    double extra_bytes = misaligned_count * posix->alignment;
    rule_attribute_time(state, posix, TRANSFER_TIME,
                        get_transfer_seconds(file, posix) *
                            min_double(0.5, extra_bytes / (bytes + extra_bytes)));
    add_saturating(&state->occurrences, posix->misaligned);
    add_saturating(&state->total_calls, request_count);
}

static void describe_misaligned_access(struct rule_state *state, const struct analysis_file *worst_file)
{
    const char *block_size = FORMAT_BYTES(analysis_find_layer_stats(worst_file, DLOG_IO_POSIX)->alignment);
    enum dlog_io_layer top_layer = worst_file->layer_stats->layer;
    const char *method = top_layer == DLOG_IO_HDF5      ? "with H5Pset_alignment"
                         : top_layer == DLOG_IO_PNETCDF ? "with the hint nc_var_align_size"
                         : top_layer == DLOG_IO_MPIIO
                             ? "or use collective I/O with that size as the MPI-IO hint striping_unit"
                             : "by padding headers and records";
    state->finding.title = "Misaligned I/O requests";
    state->finding.evidence = context_format(
        state->context,
        "%s of %s requests were not aligned to the file system block size of %s, and were not consecutive.",
        FORMAT_COUNT(state->occurrences), FORMAT_COUNT(state->total_calls), block_size);
    state->finding.advice = context_format(
        state->context, "Align the offset of each request to a multiple of %s, %s.", block_size, method);
}

static void evaluate_rereading(struct rule_state *state, const struct analysis_file *file)
{
    if (file->kind != ANALYSIS_FILE)
        return;
    int64_t file_size = 0;
    for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next)
        if (stats->layer == DLOG_IO_POSIX || stats->layer == DLOG_IO_STDIO)
            file_size =
                max_int64(file_size, max_int64(stats->end_offset[DLOG_READ], stats->bytes[DLOG_WRITE]));
    if (file_size == 0)
        return;
    /* Count the bytes that the application requested. A library's additional reads belong to the
     * amplification rule. */
    int64_t bytes_read = is_library_layer(file->layer_stats->layer) ? file->layer_stats->bytes[DLOG_READ]
                                                                    : file->bytes[DLOG_READ];
    if (bytes_read < 2 * file_size)
        return;
    for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next)
        if (!is_library_layer(stats->layer))
            rule_attribute_time(state, stats, TRANSFER_TIME,
                                stats->rank_seconds[DLOG_READ] * (1 - divide_or_zero(file_size, bytes_read)));
    add_saturating(&state->bytes, file_size);
    add_saturating(&state->total_bytes, bytes_read);
    add_saturating(&state->occurrences, bytes_read - file_size);
}

static void describe_rereading(struct rule_state *state, const struct analysis_file *worst_file)
{
    double reads_per_byte = divide_or_zero(state->total_bytes, state->bytes);
    bool is_once_per_rank = state->context->analysis->mpi && worst_file->rank_count > 1 &&
                            reads_per_byte < 2.0 * worst_file->rank_count;
    state->finding.title = "Redundant reads of the same data";
    state->finding.evidence = context_format(
        state->context, "%s were read from %s of data: each byte %.*f times on average.",
        FORMAT_BYTES(state->total_bytes), FORMAT_BYTES(state->bytes), reads_per_byte < 10, reads_per_byte);
    state->finding.advice =
        is_once_per_rank
            ? "Read the data on one rank and distribute it with MPI_Bcast, or have each rank read only its "
              "part."
            : "Read the data once and cache it in memory, or stage it to node-local storage first.";
}

/* stdio makes requests of about 4 KiB unless a call passes more. Its extra copy of the data is assumed to
 * cost at least a tenth of the time. */
static void evaluate_bulk_stdio(struct rule_state *state, const struct analysis_file *file)
{
    const struct analysis_layer_stats *stdio = analysis_find_layer_stats(file, DLOG_IO_STDIO);
    if (!stdio || sum_read_write(stdio->bytes) <
                      16.0 * MIB * (file->kind == ANALYSIS_AGGREGATE ? count_effective_opens(stdio) : 1))
        return;
    double bytes = sum_read_write(stdio->bytes),
           request_count = min_double(sum_read_write(stdio->transfers), bytes / (4 * KIB));
    double fraction = max_double(0.1, compute_overhead_fraction(file, request_count, request_count, bytes));
    rule_attribute_time(state, stdio, TRANSFER_TIME, get_transfer_seconds(file, stdio) * fraction);
    add_saturating(&state->occurrences, sum_read_write(stdio->transfers));
    add_saturating(&state->bytes, bytes);
}

static void describe_bulk_stdio(struct rule_state *state, const struct analysis_file *worst_file)
{
    (void)worst_file;
    state->finding.title = "Bulk I/O through stdio";
    state->finding.evidence = context_format(
        state->context, "%s were transferred through stdio buffers, in %s calls (mean size %s).",
        FORMAT_BYTES(state->bytes), FORMAT_COUNT(state->occurrences),
        FORMAT_BYTES(divide_or_zero(state->bytes, state->occurrences)));
    state->finding.advice = "Transfer large binary blocks with read and write or with MPI-IO. If stdio is "
                            "required, set a buffer of several MiB with setvbuf.";
}

struct amplification {
    const struct analysis_layer_stats *library, *posix;
    int64_t requested_bytes, posix_bytes;
};

/* Compares the bytes of the highest library that transferred any with the POSIX bytes. Returns a zeroed
 * result if they are not amplified. */
static struct amplification detect_amplification(const struct analysis_file *file)
{
    const struct analysis_layer_stats *library = file->layer_stats,
                                      *posix = analysis_find_layer_stats(file, DLOG_IO_POSIX);
    while (library && is_high_level_layer(library->layer) && sum_read_write(library->bytes) == 0)
        library = library->next;
    if (!posix || !library || !is_library_layer(library->layer))
        return (struct amplification){0};
    struct amplification result = {library, posix, sum_read_write(library->bytes),
                                   sum_read_write(posix->bytes)};
    /* Without attribution records, the POSIX bytes can include the application's direct calls. Reading the
     * file back once would double them. */
    double min_factor = 2.05;
    const dlog_word *attributed = file->attribution ? file->attribution->layers[library->layer] : NULL;
    if (attributed && attributed[LAYER_CALLS].i) {
        result.posix_bytes = attributed[LAYER_POSIX_BYTES_READ].i + attributed[LAYER_POSIX_BYTES_WRITTEN].i;
        min_factor = 1.5;
    }
    bool is_amplified = result.requested_bytes > 0 &&
                        result.posix_bytes >= min_factor * result.requested_bytes &&
                        result.posix_bytes - result.requested_bytes >= MIB;
    return is_amplified ? result : (struct amplification){0};
}

static void evaluate_amplification(struct rule_state *state, const struct analysis_file *file)
{
    struct amplification amplification = detect_amplification(file);
    const struct analysis_layer_stats *posix = amplification.posix;
    if (!posix)
        return;
    double excess_fraction =
        min_double(1, divide_or_zero(amplification.posix_bytes - amplification.requested_bytes,
                                     sum_read_write(posix->bytes)));
    rule_attribute_time(state, posix, TRANSFER_TIME, get_transfer_seconds(file, posix) * excess_fraction);
    add_saturating(&state->bytes, amplification.requested_bytes);
    add_saturating(&state->total_bytes, amplification.posix_bytes);
}

static void describe_amplification(struct rule_state *state, const struct analysis_file *worst_file)
{
    const struct analysis_layer_stats *mpiio = analysis_find_layer_stats(worst_file, DLOG_IO_MPIIO);
    const struct analysis_layer_stats *library = detect_amplification(worst_file).library;
    struct analysis_finding *finding = &state->finding;
    finding->title =
        context_format(state->context, "I/O amplification: %s transfers more data than requested",
                       dlog_io_layers[(library ? library : worst_file->layer_stats)->layer].name);
    finding->evidence =
        context_format(state->context, "Requests for %s caused %s of POSIX I/O: %.1f times as much.",
                       FORMAT_BYTES(state->bytes), FORMAT_BYTES(state->total_bytes),
                       divide_or_zero(state->total_bytes, state->bytes));
    if (mpiio && mpiio->collective_transfers > sum_read_write(mpiio->transfers) / 2)
        finding->advice = "Collective buffering also transfers the holes between the requested blocks. Make "
                          "each collective call cover a contiguous file range.";
    else if (mpiio)
        finding->advice = "Data sieving also transfers the holes between the requested blocks. Use "
                          "collective I/O, or make each rank's part of the file contiguous.";
    else
        finding->advice = "A partial access transfers a whole chunk or sieve buffer. Match the chunk shape "
                          "to the access pattern, or enlarge the chunk cache with H5Pset_chunk_cache.";
}

/* Returns the highest library whose transfers take at least twice the time of the next lower layer, or null.
 * Collective MPI-IO is left to the collective_overhead rule. */
static const struct analysis_layer_stats *find_library_with_overhead(const struct analysis_file *file)
{
    for (const struct analysis_layer_stats *stats = file->layer_stats;
         stats && stats->next && is_library_layer(stats->layer); stats = stats->next)
        if (!stats->collective_transfers && sum_read_write(stats->bytes) > 0 &&
            get_transfer_seconds(file, stats) >= 2 * analysis_get_inclusive_seconds(stats->next))
            return stats;
    return NULL;
}

/* The time of records that a lower layer dropped would be mistaken for library overhead. */
static bool has_complete_lower_layers(struct rule_state *state)
{
    const struct analysis_layer_totals *layers = state->context->analysis->layers;
    return !layers[DLOG_IO_POSIX].partial && !layers[DLOG_IO_MPIIO].partial;
}

static void evaluate_library_overhead(struct rule_state *state, const struct analysis_file *file)
{
    const struct analysis_layer_stats *library = find_library_with_overhead(file);
    if (library)
        rule_attribute_time(state, library, TRANSFER_TIME,
                            get_transfer_seconds(file, library) -
                                analysis_get_inclusive_seconds(library->next));
}

static void describe_library_overhead(struct rule_state *state, const struct analysis_file *worst_file)
{
    const struct analysis_layer_stats *library = find_library_with_overhead(worst_file);
    if (!library)
        return;
    const char *name = dlog_io_layers[library->layer].name;
    state->finding.title =
        context_format(state->context, "Library overhead: most of the time in %s is not file I/O", name);
    state->finding.evidence =
        context_format(state->context,
                       "On the most affected file, each %s spent %s in %s for %s transfers, but only %s in "
                       "the underlying %s calls.",
                       analysis_get_rank_noun(state->context->analysis, 1),
                       FORMAT_SECONDS(get_transfer_seconds(worst_file, library) / library->rank_count), name,
                       FORMAT_COUNT(sum_read_write(library->transfers) / library->rank_count),
                       FORMAT_SECONDS(analysis_get_inclusive_seconds(library->next) / library->rank_count),
                       dlog_io_layers[library->next->layer].name);
    if (library->layer == DLOG_IO_MPIIO)
        state->finding.advice = "Independent MPI-IO calls spend this time on file locking and datatype "
                                "packing. Use fewer calls with contiguous buffers, or collective I/O.";
    else
        state->finding.advice =
            "The time is spent on compression, type conversion, complex selections or per-call overhead. Use "
            "a faster filter, the file's datatype in memory, and fewer, larger calls.";
}

const struct rule transfer_rules[] = {
    {"small_requests", 1000, evaluate_small_requests, describe_small_requests},
    {"random_access", 100, evaluate_random_access, describe_random_access},
    {"misaligned_access", 100, evaluate_misaligned_access, describe_misaligned_access},
    {"rereading", MIB, evaluate_rereading, describe_rereading},
    {"bulk_stdio", 0, evaluate_bulk_stdio, describe_bulk_stdio},
    {"amplification", 0, evaluate_amplification, describe_amplification},
    {"library_overhead", 0, evaluate_library_overhead, describe_library_overhead, has_complete_lower_layers,
     .min_seconds = MIN_WAIT_SECONDS},
    {0},
};
