#include "darshan-util/analysis/rules/metadata-rules.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/analysis/model/meta-operations.h"
#include "darshan-util/analysis/rules/cost-model.h"
#include "darshan-util/support/top-n.h"
#include "darshan-util/support/units.h"

#include <string.h>

enum {
    MAX_SMALL_FILE_SIZE = 64 * KIB,
    MIN_SMALL_FILES = 200,
    MIN_REOPENS_PER_RANK = 20,
    MIN_STORM_CALLS = 1000
};

/* The mean latency from which metadata calls count as slow. */
#define SLOW_CALL_SECONDS 0.1

static bool is_libc_layer(const struct analysis_layer_stats *stats)
{
    return stats->layer == DLOG_IO_POSIX || stats->layer == DLOG_IO_STDIO;
}

/* Returns the maximum of the POSIX and the STDIO count, because fdopen makes one open appear in both. */
static int64_t count_opens(const struct analysis_file *file)
{
    int64_t open_count = 0;
    for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next)
        if (is_libc_layer(stats))
            open_count = max_int64(open_count, stats->opens);
    return open_count;
}

static double get_failed_lookup_seconds(const struct analysis_file *file)
{
    const double *seconds = file->meta ? file->meta->rank_seconds : NULL;
    return seconds ? seconds[META_INDEX(FAILED_OPEN)] + seconds[META_INDEX(FAILED_LOOKUP)] : 0;
}

/* Returns the metadata time without failed lookups and seeks. Seeks are not timed separately, so each is
 * assumed to cost a tenth of an open, close or stat. */
static double estimate_metadata_seconds(const struct analysis_file *file,
                                        const struct analysis_layer_stats *stats)
{
    double seconds = stats->rank_seconds[ANALYSIS_META],
           call_count = 1.0 + 2.0 * stats->opens + stats->stat_calls;
    if (stats->layer == DLOG_IO_POSIX)
        seconds = max_double(0, seconds - get_failed_lookup_seconds(file));
    return seconds * call_count / (call_count + stats->seeks / 10.0);
}

static void attribute_metadata_time(struct rule_state *state, const struct analysis_file *file,
                                    double fraction)
{
    for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next)
        if (is_libc_layer(stats)) {
            double rank_seconds = estimate_metadata_seconds(file, stats);
            rule_attribute_time(state, stats, META_TIME, rank_seconds * fraction);
            state->rank_seconds += rank_seconds;
        }
}

static bool is_reopened_often(const struct analysis_file *file)
{
    return file->kind == ANALYSIS_FILE &&
           count_opens(file) >= (double)MIN_REOPENS_PER_RANK * max_int64(1, file->rank_count);
}

/* Returns how many small files `file` represents: 0 or 1, or for an aggregate one for each open. */
static int64_t count_small_files(const struct analysis_file *file)
{
    if (file->kind == ANALYSIS_AGGREGATE) {
        int64_t bytes = max_int64(file->bytes[DLOG_READ], file->bytes[DLOG_WRITE]);
        return bytes > 0 && divide_or_zero(bytes, count_opens(file)) <= MAX_SMALL_FILE_SIZE
                   ? count_opens(file)
                   : 0;
    }
    int64_t size = 0;
    for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next)
        size = max_int64(size, max_int64(stats->end_offset[DLOG_READ], stats->end_offset[DLOG_WRITE]));
    return size > 0 && size <= MAX_SMALL_FILE_SIZE && !is_reopened_often(file);
}

/* Fills the zeroed array `calls`, and returns its sum. Syncs and failed calls are left out. */
static int64_t count_calls_by_operation(const struct analysis_file *file,
                                        int64_t calls[OPERATION_INDEX_COUNT])
{
    const struct analysis_layer_stats *posix = analysis_find_layer_stats(file, DLOG_IO_POSIX);
    int64_t total = 0;
    calls[OPEN_INDEX] = count_opens(file);
    calls[STAT_INDEX] = posix ? posix->stat_calls : 0;
    if (file->meta)
        memcpy(calls, file->meta->calls, META_INDEX(SYNC) * sizeof *calls);
    for (int i = 0; i < OPERATION_INDEX_COUNT; i++)
        add_saturating(&total, calls[i]);
    return total;
}

static int64_t count_metadata_calls(const struct analysis_file *file)
{
    return count_calls_by_operation(file, (int64_t[OPERATION_INDEX_COUNT]){0});
}

/* True if the file's metadata time comes from the latency of a few calls, not from their number. */
static bool has_slow_metadata_calls(const struct analysis_file *file)
{
    double seconds = 0;
    for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next)
        if (is_libc_layer(stats))
            seconds += estimate_metadata_seconds(file, stats);
    if (seconds < SLOW_CALL_SECONDS)
        return false;
    int64_t call_count = count_metadata_calls(file);
    return call_count > 0 && call_count < MIN_STORM_CALLS && seconds >= call_count * SLOW_CALL_SECONDS;
}

/* Attributes the metadata time, and the overhead of the first four requests after each open. Further requests
 * belong to the small_requests rule. */
static void evaluate_small_files(struct rule_state *state, const struct analysis_file *file)
{
    int64_t file_count = count_small_files(file);
    if (!file_count)
        return;
    attribute_metadata_time(state, file, !has_slow_metadata_calls(file));
    for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next) {
        if (!is_libc_layer(stats))
            continue;
        double request_count = sum_read_write(stats->transfers),
               first_requests = min_double(request_count, 4.0 * stats->opens);
        double fraction =
            compute_overhead_fraction(file, first_requests, request_count, sum_read_write(stats->bytes));
        rule_attribute_time(state, stats, TRANSFER_TIME, get_transfer_seconds(file, stats) * fraction);
    }
    add_saturating(&state->occurrences, file_count);
    add_saturating(&state->bytes, sum_read_write(file->bytes));
}

static void describe_small_files(struct rule_state *state, const struct analysis_file *worst_file)
{
    (void)worst_file;
    state->finding.title = "Many small files";
    state->finding.evidence = context_format(
        state->context, "%s files of 64 KiB or less were opened, with a mean of %s of I/O per file.",
        FORMAT_COUNT(state->occurrences), FORMAT_BYTES(divide_or_zero(state->bytes, state->occurrences)));
    state->finding.advice =
        "Pack them into a few large files, such as tar, HDF5, SQLite or a SquashFS image.";
}

static void evaluate_reopening(struct rule_state *state, const struct analysis_file *file)
{
    if (!is_reopened_often(file))
        return;
    attribute_metadata_time(state, file, 1 - divide_or_zero(file->rank_count, count_opens(file)));
    add_saturating(&state->occurrences, count_opens(file));
}

static void describe_reopening(struct rule_state *state, const struct analysis_file *worst_file)
{
    struct analysis_finding *finding = &state->finding;
    int64_t open_count = count_opens(worst_file);
    finding->title = "Files are reopened in a loop";
    finding->evidence = context_format(
        state->context,
        "%s open calls on %s file%s. The most affected file was opened %s times, with %s of I/O per open.",
        FORMAT_COUNT(state->occurrences), FORMAT_COUNT(finding->file_count),
        get_plural_suffix(finding->file_count), FORMAT_COUNT(open_count),
        FORMAT_BYTES(divide_or_zero(sum_read_write(worst_file->bytes), open_count)));
    finding->advice = "Open the file once, outside the loop, and keep it open.";
}

static void evaluate_failed_lookups(struct rule_state *state, const struct analysis_file *file)
{
    const struct analysis_layer_stats *posix = analysis_find_layer_stats(file, DLOG_IO_POSIX);
    double rank_seconds = get_failed_lookup_seconds(file);
    if (!posix || rank_seconds == 0)
        return;
    rule_attribute_time(state, posix, META_TIME,
                        min_double(rank_seconds, posix->rank_seconds[ANALYSIS_META]));
    add_saturating(&state->occurrences,
                   file->meta->calls[META_INDEX(FAILED_OPEN)] + file->meta->calls[META_INDEX(FAILED_LOOKUP)]);
}

static void describe_failed_lookups(struct rule_state *state, const struct analysis_file *worst_file)
{
    (void)worst_file;
    struct analysis_finding *finding = &state->finding;
    finding->title = "Many failed path lookups (ENOENT)";
    finding->evidence =
        context_format(state->context, "%s open, stat, access and readlink calls failed, in %s director%s.",
                       FORMAT_COUNT(state->occurrences), FORMAT_COUNT(finding->file_count),
                       finding->file_count == 1 ? "y" : "ies");
    finding->advice = "Shorten search paths such as PYTHONPATH, put the directory with the most hits first, "
                      "and do not poll for files in a tight loop.";
}

static bool prepare_metadata_storm(struct rule_state *state)
{
    const struct object_map *files = &state->context->files;
    for (size_t i = 0; i < object_map_get_count(files); i++)
        add_saturating(&state->small_file_count, count_small_files(object_map_get(files, i)));
    return true;
}

/* Skips the files that other rules cover. Small files are covered only if there are enough for the tiny_files
 * rule. */
static void evaluate_metadata_storm(struct rule_state *state, const struct analysis_file *file)
{
    int64_t calls[OPERATION_INDEX_COUNT] = {0}, call_count = count_calls_by_operation(file, calls);
    if (call_count == 0 || has_slow_metadata_calls(file) || is_reopened_often(file) ||
        (state->small_file_count >= MIN_SMALL_FILES && count_small_files(file)))
        return;
    attribute_metadata_time(state, file, 1);
    for (int i = 0; i < OPERATION_INDEX_COUNT; i++)
        add_saturating(&state->operation_counts[i], calls[i]);
    add_saturating(&state->occurrences, call_count);
}

struct operation_count {
    int index;
    int64_t count;
};

static int compare_operation_counts(const void *left, const void *right)
{
    const struct operation_count *a = left, *b = right;
    return DLOG_COMPARE(a->count, b->count);
}

static const char *get_operation_name(int index)
{
    return index == OPEN_INDEX ? "open" : index == STAT_INDEX ? "stat" : get_meta_operation_name(index);
}

static void describe_metadata_storm(struct rule_state *state, const struct analysis_file *worst_file)
{
    (void)worst_file;
    int64_t *counts = state->operation_counts;
    add_saturating(&counts[STAT_INDEX], counts[META_INDEX(OTHER_STAT)]);
    counts[META_INDEX(OTHER_STAT)] = 0;
    struct operation_count top[3] = {0};
    size_t top_count = 0;
    for (int i = 0; i < OPERATION_INDEX_COUNT; i++)
        if (counts[i])
            top_count = dlog_top_n_insert(top, top_count, DLOG_ARRAY_LENGTH(top),
                                          &(struct operation_count){i, counts[i]}, sizeof *top,
                                          compare_operation_counts);
    const char *list = "";
    for (size_t i = 0; i < top_count; i++)
        list = context_format(state->context, "%s%s%s %s", list, i ? ", " : "", FORMAT_COUNT(top[i].count),
                              get_operation_name(top[i].index));

    struct analysis_finding *finding = &state->finding;
    finding->title = "Metadata storm: many metadata operations";
    finding->evidence = context_format(
        state->context, "%s metadata calls (%s) had a mean latency of %s.", FORMAT_COUNT(state->occurrences),
        list, FORMAT_SECONDS(divide_or_zero(state->rank_seconds, state->occurrences)));
    if (top[0].index == META_INDEX(LOCK))
        finding->advice =
            "Take fewer file locks: use collective I/O, or give each process its own file or byte range.";
    else if (top[0].index == OPEN_INDEX)
        finding->advice = "Use fewer files, and open each file in fewer processes.";
    else
        finding->advice = "Cache the results of stat, avoid traversing or polling directories, and keep "
                          "scratch files on node-local storage.";
}

static void evaluate_slow_metadata(struct rule_state *state, const struct analysis_file *file)
{
    if (!has_slow_metadata_calls(file) || is_reopened_often(file))
        return;
    attribute_metadata_time(state, file, 1);
    add_saturating(&state->occurrences, count_metadata_calls(file));
}

static void describe_slow_metadata(struct rule_state *state, const struct analysis_file *worst_file)
{
    struct analysis_finding *finding = &state->finding;
    finding->evidence = context_format(
        state->context, "%s metadata call%s had a mean latency of %s, including the time in close.",
        FORMAT_COUNT(state->occurrences), get_plural_suffix(state->occurrences),
        FORMAT_SECONDS(divide_or_zero(state->rank_seconds, state->occurrences)));
    if (worst_file->meta && worst_file->meta->rank_seconds[META_INDEX(LOCK)] >= SLOW_CALL_SECONDS) {
        finding->title = "File lock contention";
        finding->advice = "Hold locks for less time, or give each process its own file or byte range.";
    } else {
        finding->title = "High latency of open, close or other metadata calls";
        finding->advice = "close can block on write-back of cached data, and truncating a large file blocks "
                          "while its space is freed: write to a new file, or unlink the old one beforehand. "
                          "Otherwise the file system was overloaded.";
    }
}

/* A sync after much data mostly writes that data, which is unavoidable. Its own overhead is assumed to equal
 * the writing of 4 MiB. */
static void evaluate_frequent_sync(struct rule_state *state, const struct analysis_file *file)
{
    const struct analysis_layer_stats *posix = analysis_find_layer_stats(file, DLOG_IO_POSIX);
    if (!posix || posix->syncs == 0)
        return;
    double sync_count = posix->syncs, bytes = file->bytes[DLOG_WRITE],
           write_seconds = posix->rank_seconds[DLOG_WRITE];
    if (bytes > sync_count * 16 * MIB)
        return;
    /* Without a trailer the sync time is part of the write time, and a sync is assumed to cost as much as 100
     * writes. */
    double sync_seconds =
        file->meta ? min_double(get_sync_seconds(file), write_seconds)
                   : write_seconds *
                         divide_or_zero(sync_count * 100, sync_count * 100 + posix->transfers[DLOG_WRITE]);
    rule_attribute_time(state, posix, TRANSFER_TIME,
                        sync_seconds * sync_count * 4 * MIB / (sync_count * 4 * MIB + bytes));
    add_saturating(&state->total_calls, posix->syncs);
    add_saturating(&state->bytes, bytes);
    state->occurrences =
        state->total_calls / max_int64(1, state->context->analysis->mpi ? state->finding.rank_count : 1);
}

static void describe_frequent_sync(struct rule_state *state, const struct analysis_file *worst_file)
{
    (void)worst_file;
    state->finding.title = "fsync in a loop";
    state->finding.evidence = context_format(
        state->context, "%s fsync or fdatasync calls, one for every %s written.",
        FORMAT_COUNT(state->total_calls), FORMAT_BYTES(divide_or_zero(state->bytes, state->total_calls)));
    state->finding.advice = "Call fsync once per checkpoint or batch, not after each write.";
}

const struct rule metadata_rules[] = {
    {"tiny_files", MIN_SMALL_FILES, evaluate_small_files, describe_small_files},
    {"reopening", 100, evaluate_reopening, describe_reopening},
    {"failed_lookups", 500, evaluate_failed_lookups, describe_failed_lookups},
    {"metadata_storm", MIN_STORM_CALLS, evaluate_metadata_storm, describe_metadata_storm,
     prepare_metadata_storm},
    {"slow_metadata", 0, evaluate_slow_metadata, describe_slow_metadata},
    {"frequent_sync", 20, evaluate_frequent_sync, describe_frequent_sync},
    {0},
};
