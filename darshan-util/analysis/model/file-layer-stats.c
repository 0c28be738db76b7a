#include "darshan-util/analysis/model/file-layer-stats.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/format/module-table.h"

enum { MAX_DISTINCT_SIZES = 1 << 16 };

/* Returns `base` plus the mean I/O of all ranks but `slowest`, in a shared record with the totals `bytes` and
 * `seconds`. */
static struct analysis_rank_io add_mean_of_other_ranks(const struct analysis_context *context,
                                                       struct analysis_rank_io base,
                                                       struct analysis_rank_io slowest,
                                                       const int64_t bytes[2],
                                                       const double seconds[ANALYSIS_OPERATION_TYPES])
{
    int64_t other_count = max_int64(1, context->nprocs - 1);
    add_saturating(&base.bytes, (sum_read_write(bytes) - slowest.bytes) / other_count);
    base.seconds += max_double(0, analysis_sum_seconds(seconds) - slowest.seconds) / other_count;
    base.meta_seconds += max_double(0, seconds[ANALYSIS_META] - slowest.meta_seconds) / other_count;
    return base;
}

/* If `stats` and the shared `record` have different slowest ranks, either can be the slowest overall. Each is
 * assumed to have the mean time where it is not the slowest. */
static struct analysis_rank_io estimate_combined_slowest(const struct analysis_context *context,
                                                         const struct analysis_layer_stats *stats,
                                                         const struct normalized_record *record)
{
    struct analysis_rank_io from_stats =
        add_mean_of_other_ranks(context, stats->slowest, record->slowest, record->bytes, record->seconds);
    struct analysis_rank_io from_record =
        add_mean_of_other_ranks(context, record->slowest, stats->slowest, stats->bytes, stats->rank_seconds);
    return from_stats.seconds >= from_record.seconds ? from_stats : from_record;
}

static void init_multi_rank_stats(struct analysis_context *context, struct analysis_layer_stats *stats,
                                  struct analysis_rank_io fastest)
{
    stats->multi_rank = context_allocate(context, sizeof *stats->multi_rank);
    *stats->multi_rank = (struct analysis_multi_rank_stats){fastest, stats->slowest};
}

/* Updates the rank count and the fastest and slowest rank. Must run before the record is added to the totals.
 */
static void update_rank_stats(struct analysis_context *context, struct analysis_layer_stats *stats,
                              const struct normalized_record *record)
{
    if (!stats->rank_count) {
        stats->rank_count = record->is_shared ? context->nprocs : 1;
        stats->slowest = record->slowest;
        if (record->is_shared)
            init_multi_rank_stats(context, stats, record->fastest);
        return;
    }
    if (!stats->multi_rank)
        init_multi_rank_stats(context, stats, stats->slowest);
    struct analysis_rank_io *fastest = &stats->multi_rank->fastest, *current = &stats->multi_rank->current;
    if (record->is_shared ||
        (stats->rank_count < context->nprocs && record->fastest.seconds < fastest->seconds))
        *fastest = record->fastest;
    /* A dataset record adds no rank if the file's own records, or an earlier dataset, already counted it. */
    bool is_rank_counted =
        record->indices->file_id && (stats->opens > 0 || record->slowest.rank <= current->rank);
    stats->rank_count = record->is_shared ? context->nprocs
                                          : min_int64(stats->rank_count + !is_rank_counted, context->nprocs);
    if (record->is_shared && stats->slowest.rank != record->slowest.rank) {
        *current = stats->slowest = estimate_combined_slowest(context, stats, record);
        return;
    }
    if (stats->slowest.rank == record->slowest.rank)
        *current = stats->slowest;
    else if (current->rank != record->slowest.rank)
        *current = (struct analysis_rank_io){record->slowest.rank};
    add_saturating(&current->bytes, record->slowest.bytes);
    current->seconds += record->slowest.seconds;
    current->meta_seconds += record->slowest.meta_seconds;
    if (current->seconds >= stats->slowest.seconds)
        stats->slowest = *current;
}

static void add_posix_access_pattern(struct analysis_layer_stats *stats, const dlog_word *words)
{
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        add_saturating(&stats->consecutive, words[POSIX_CONSEC_READS + direction].i);
        add_saturating(&stats->sequential, words[POSIX_SEQ_READS + direction].i);
    }
    add_saturating(&stats->misaligned, words[POSIX_FILE_NOT_ALIGNED].i);
    stats->alignment = max_int64(stats->alignment, get_clamped_count(words, POSIX_FILE_ALIGNMENT));
}

static void add_common_sizes(struct analysis_context *context, struct analysis_layer_stats *stats,
                             const struct normalized_record *record)
{
    struct object_map *sizes = &context->access_sizes[stats->layer];
    struct dlog_top_value_indices top_sizes = record->indices->sizes;
    for (int i = 0; top_sizes.values && i < DLOG_TOP_VALUE_COUNT; i++) {
        int64_t size = get_clamped_count(record->words, top_sizes.values + i * top_sizes.width);
        int64_t count = get_clamped_count(record->words, top_sizes.counts + i);
        if (size == 0 || count == 0)
            continue;
        if (size == stats->common_size)
            add_saturating(&stats->common_size_count, count);
        else if (count > stats->common_size_count)
            stats->common_size = size, stats->common_size_count = count;
        /* Beyond MAX_DISTINCT_SIZES, the Nth additional size needs a count above N. That bounds the map and
         * keeps frequent sizes. */
        if (count <= (int64_t)object_map_get_count(sizes) - MAX_DISTINCT_SIZES &&
            !object_map_find(sizes, size))
            continue;
        struct analysis_size_count *entry = context_find_or_insert(context, sizes, size, sizeof *entry, NULL);
        entry->size = size;
        add_saturating(&entry->count, count);
    }
}

static void add_transfers(struct analysis_layer_stats *stats, const struct normalized_record *record,
                          enum dlog_direction direction)
{
    const dlog_word *words = record->words;
    const struct dlog_counter_indices *indices = record->indices;
    add_saturating(&stats->bytes[direction], record->bytes[direction]);
    add_saturating(&stats->transfers[direction], record->transfers[direction]);
    if (record->transfers[direction] == 0)
        return;
    add_saturating(&stats->transfers_up_to_10k, sum_size_bins(words, indices->size_bins[direction], 3));
    add_saturating(&stats->transfers_up_to_100k, sum_size_bins(words, indices->size_bins[direction], 4));
    if (indices->max_byte[direction] && record->bytes[direction])
        stats->end_offset[direction] = max_int64(stats->end_offset[direction],
                                                 get_clamped_count(words, indices->max_byte[direction]) + 1);
    double first_time = get_clamped_seconds(words, indices->first_timestamp[direction]);
    if (first_time > 0 && (stats->first_transfer_time == 0 || first_time < stats->first_transfer_time))
        stats->first_transfer_time = first_time;
    stats->last_transfer_time =
        max_double(stats->last_transfer_time, get_clamped_seconds(words, indices->last_timestamp[direction]));
}

void add_record_to_layer_stats(struct analysis_context *context, struct analysis_layer_stats *stats,
                               const struct normalized_record *record)
{
    const dlog_word *words = record->words;
    const struct dlog_counter_indices *indices = record->indices;
    update_rank_stats(context, stats, record);
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++)
        add_transfers(stats, record, direction);
    for (int type = 0; type < ANALYSIS_OPERATION_TYPES; type++)
        stats->rank_seconds[type] += record->seconds[type];
    int64_t opens = sum_counters(words, indices->opens, DLOG_ARRAY_LENGTH(indices->opens));
    if (stats->layer == DLOG_IO_POSIX) {
        add_posix_access_pattern(stats, words);
        opens -= get_clamped_count(words, POSIX_DUPS) + get_clamped_count(words, POSIX_FILENOS);
    }
    add_saturating(&stats->opens, opens);
    add_saturating(&stats->stat_calls, get_clamped_count(words, indices->stats));
    add_saturating(&stats->seeks, get_clamped_count(words, indices->seeks));
    add_saturating(&stats->syncs, sum_counters(words, indices->syncs, DLOG_ARRAY_LENGTH(indices->syncs)));
    add_saturating(&stats->collective_transfers,
                   sum_counters(words, indices->collective, DLOG_ARRAY_LENGTH(indices->collective)));
    add_common_sizes(context, stats, record);
}
