#include "darshan-util/analysis/totals.h"
#include "darshan-log/format/merge.h"
#include "darshan-log/format/rank-stats.h"

#include <string.h>

struct file_row {
    uint64_t id;
    int64_t bytes[2], max_offset;
    int64_t record_count; /* -1 if the file has a shared record */
};

struct rank_row {
    uint64_t rank;
    double io_seconds, transfer_seconds, meta_seconds;
};

/* Wraps around on overflow, which the counters of a corrupt log can cause. */
static void add_wrapping(int64_t *sum, int64_t value)
{
    *sum = (int64_t)((uint64_t)*sum + (uint64_t)value);
}

static void update_maximum(int64_t *maximum, int64_t value)
{
    *maximum = value > *maximum ? value : *maximum;
}

bool dlog_has_summary(enum dlog_region region)
{
    return region == DLOG_POSIX || region == DLOG_MPIIO || region == DLOG_STDIO || region == DLOG_DFS ||
           region == DLOG_DAOS;
}

void dlog_summary_init(struct dlog_summary *summary, enum dlog_region region, int64_t nprocs, unsigned parts)
{
    *summary = (struct dlog_summary){&dlog_modules[region],
                                     parts,
                                     nprocs,
                                     .is_single_file = true,
                                     .files = DLOG_HEAP_HASH_MAP(sizeof(struct file_row)),
                                     .ranks = DLOG_HEAP_HASH_MAP(sizeof(struct rank_row))};
    for (uint32_t i = DLOG_FIRST_COUNTER; i < summary->module->word_count; i++)
        if (summary->module->counters[i].rule == DLOG_ANY ||
            summary->module->counters[i].rule == DLOG_REFERENCE)
            summary->last_value_indices[summary->last_value_count++] = i;
}

/* The fastest and the slowest rank are defined only if all records describe the same file. */
static void update_rank_extremes(struct dlog_summary *summary, const dlog_word *record)
{
    const struct dlog_module *module = summary->module;
    dlog_word *total = summary->total, shared[DLOG_MAX_WORDS];
    summary->is_single_file = !summary->record_count || record[DLOG_ID].u == total[DLOG_ID].u;
    memcpy(shared, record, module->word_count * sizeof *record);
    if (record[DLOG_RANK].i != DLOG_SHARED_RANK)
        dlog_convert_to_shared_record(module, shared);
    if (!summary->is_single_file)
        dlog_clear_rank_extremes(module, total);
    else if (!summary->record_count)
        dlog_copy_rank_extremes(module, total, shared);
    else
        dlog_merge_rank_extremes(module, total, shared);
    total[DLOG_ID].u = summary->is_single_file ? record[DLOG_ID].u : 0;
}

static void add_to_total(struct dlog_summary *summary, const dlog_word *record)
{
    const struct dlog_module *module = summary->module;
    dlog_word *total = summary->total;
    if (summary->is_single_file)
        update_rank_extremes(summary, record);
    bool is_single_rank = !summary->record_count || total[DLOG_RANK].i == record[DLOG_RANK].i;
    total[DLOG_RANK].i = is_single_rank ? record[DLOG_RANK].i : DLOG_SHARED_RANK;
    dlog_merge_records(module, total, record);
    for (size_t i = 0; i < summary->last_value_count; i++)
        total[summary->last_value_indices[i]] = record[summary->last_value_indices[i]];
    /* Copy the first record's most common values, because dlog_merge_records would reorder them. */
    for (uint32_t i = DLOG_FIRST_COUNTER; !summary->record_count && i < module->word_count; i++)
        if (module->counters[i].rule == DLOG_TALLY)
            total[i] = record[i];
}

static bool add_to_file(struct dlog_summary *summary, const dlog_word *record)
{
    const struct dlog_counter_indices *indices = &summary->module->indices;
    struct file_row *file = dlog_hash_map_find_or_insert(&summary->files, record[DLOG_ID].u);
    if (!file)
        return false;
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        add_wrapping(&file->bytes[direction], record[indices->bytes[direction]].i);
        if (indices->max_byte[direction])
            update_maximum(&file->max_offset, record[indices->max_byte[direction]].i);
    }
    file->record_count =
        file->record_count < 0 || record[DLOG_RANK].i == DLOG_SHARED_RANK ? -1 : file->record_count + 1;
    return true;
}

static bool add_to_performance(struct dlog_summary *summary, const dlog_word *record)
{
    const struct dlog_counter_indices *indices = &summary->module->indices;
    add_wrapping(&summary->metrics.total_bytes, dlog_sum_record_bytes(summary->module, record));
    if (record[DLOG_RANK].i == DLOG_SHARED_RANK) {
        summary->metrics.shared_seconds += record[indices->fastest_time + 1].f;
        return true;
    }
    struct rank_row *rank = dlog_hash_map_find_or_insert(&summary->ranks, record[DLOG_RANK].u);
    if (!rank)
        return false;
    rank->io_seconds += dlog_sum_record_seconds(summary->module, record);
    rank->transfer_seconds += record[indices->time[DLOG_READ]].f + record[indices->time[DLOG_WRITE]].f;
    rank->meta_seconds += record[indices->meta_time].f;
    return true;
}

bool dlog_summary_add(struct dlog_summary *summary, const dlog_word *record)
{
    if (summary->parts & DLOG_TOTALS)
        add_to_total(summary, record);
    summary->record_count++;
    return (!(summary->parts & DLOG_FILES) || add_to_file(summary, record)) &&
           (!(summary->parts & DLOG_PERFORMANCE) || add_to_performance(summary, record));
}

static void add_to_file_class(struct dlog_summary *summary, enum dlog_file_class class,
                              const struct file_row *file)
{
    struct dlog_file_totals *totals = &summary->metrics.classes[class];
    totals->file_count++;
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        add_wrapping(&totals->bytes[direction], file->bytes[direction]);
        update_maximum(&totals->max_bytes[direction], file->bytes[direction]);
    }
    add_wrapping(&totals->max_offset_sum, file->max_offset);
    update_maximum(&totals->max_offset, file->max_offset);
    if (!summary->module->indices.max_byte[DLOG_READ])
        totals->max_offset = totals->max_offset_sum = -1;
    bool is_all_processes = totals->process_count < 0 || file->record_count < 0 ||
                            totals->process_count + file->record_count >= summary->nprocs;
    totals->process_count = is_all_processes ? -1 : totals->process_count + file->record_count;
}

void dlog_summary_compute_metrics(struct dlog_summary *summary)
{
    struct dlog_metrics *metrics = &summary->metrics;
    for (uint32_t i = DLOG_FIRST_COUNTER; i < summary->module->word_count; i++)
        if (dlog_is_timestamp_rule(summary->module->counters[i].rule) && summary->total[i].f < 0)
            summary->total[i].f = 0;
    memset(metrics->classes, 0, sizeof metrics->classes);
    for (size_t i = 0; i < summary->files.count; i++) {
        const struct file_row *file = dlog_hash_map_get_row(&summary->files, i);
        bool is_read = file->bytes[DLOG_READ] > 0, is_written = file->bytes[DLOG_WRITE] > 0;
        add_to_file_class(summary, DLOG_ALL_FILES, file);
        if (is_read || is_written)
            add_to_file_class(summary,
                              !is_written ? DLOG_READ_ONLY
                              : !is_read  ? DLOG_WRITE_ONLY
                                          : DLOG_READ_WRITE,
                              file);
        add_to_file_class(summary,
                          file->record_count < 0   ? DLOG_SHARED_BY_ALL
                          : file->record_count > 1 ? DLOG_SHARED_BY_SOME
                                                   : DLOG_UNIQUE,
                          file);
    }
    struct rank_row slowest = {0};
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const struct rank_row *rank = dlog_hash_map_get_row(&summary->ranks, i);
        if (rank->io_seconds > slowest.io_seconds ||
            (rank->io_seconds == slowest.io_seconds && rank->rank < slowest.rank))
            slowest = *rank;
    }
    metrics->slowest_rank = (int)slowest.rank;
    metrics->slowest_io_seconds = slowest.io_seconds;
    metrics->slowest_transfer_seconds = slowest.transfer_seconds;
    metrics->slowest_meta_seconds = slowest.meta_seconds;
    metrics->seconds = slowest.io_seconds + metrics->shared_seconds;
    metrics->mib_per_second =
        metrics->seconds ? (double)metrics->total_bytes / (1 << 20) / metrics->seconds : 0;
}

void dlog_summary_free(struct dlog_summary *summary)
{
    dlog_hash_map_free(&summary->files);
    dlog_hash_map_free(&summary->ranks);
}
