#include "darshan-util/analysis/model/normalize.h"
#include "darshan-log/format/module-table.h"

/* A shared record has only the total time of its slowest rank, so the metadata part is estimated. The rank is
 * first assigned transfer time in proportion to its bytes, then the mean metadata time. Its remaining time is
 * split in proportion to the transfer and metadata time that is still unassigned. */
static double estimate_slowest_meta_seconds(const struct normalized_record *record, double mean_meta_seconds)
{
    const struct analysis_rank_io *slowest = &record->slowest;
    double total_meta = record->seconds[ANALYSIS_META], total_transfer = record->total_seconds - total_meta;
    double transfer = min_double(
        slowest->seconds,
        total_transfer * min_double(1, divide_or_zero(slowest->bytes, sum_read_write(record->bytes))));
    double meta = min_double(slowest->seconds - transfer, mean_meta_seconds), assigned = transfer + meta;
    return meta + (total_meta - meta) * min_double(1, divide_or_zero(slowest->seconds - assigned,
                                                                     record->total_seconds - assigned));
}

/* Both ranks get the mean values if the record has no rank statistics, or if those contradict its totals. */
static void set_fastest_and_slowest(const struct analysis_context *context, struct normalized_record *record)
{
    const dlog_word *words = record->words;
    int64_t rank_count = record->is_shared ? context->nprocs : 1;
    struct analysis_rank_io mean = {
        get_clamped_count(words, DLOG_RANK), sum_read_write(record->bytes) / rank_count,
        record->total_seconds / rank_count, record->seconds[ANALYSIS_META] / rank_count};
    int rank_index = record->indices->fastest_rank, time_index = record->indices->fastest_time;
    record->slowest = record->fastest = mean;
    if (rank_count == 1 || !rank_index || get_clamped_seconds(words, time_index + 1) < mean.seconds)
        return;
    record->fastest = (struct analysis_rank_io){
        get_clamped_count(words, rank_index), get_clamped_count(words, rank_index + 1),
        min_double(get_clamped_seconds(words, time_index), mean.seconds)};
    record->slowest = (struct analysis_rank_io){
        get_clamped_count(words, rank_index + 2), get_clamped_count(words, rank_index + 3),
        min_double(get_clamped_seconds(words, time_index + 1), record->total_seconds)};
    record->slowest.meta_seconds = estimate_slowest_meta_seconds(record, mean.meta_seconds);
}

struct normalized_record normalize_record(const struct analysis_context *context, enum dlog_region region,
                                          const dlog_word *words)
{
    const struct dlog_counter_indices *indices = &dlog_modules[region].indices;
    struct normalized_record record = {words, indices, words[DLOG_RANK].i < 0};
    /* The bytes of a PnetCDF file record are those of its variables plus the header, so they would count
     * twice. */
    bool has_duplicate_bytes =
        region == DLOG_PNETCDF_FILE && context->analysis->regions[DLOG_PNETCDF_VAR].present;
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        record.bytes[direction] =
            has_duplicate_bytes ? 0 : get_clamped_count(words, indices->bytes[direction]);
        record.transfers[direction] =
            indices->transfers[direction]
                ? get_clamped_count(words, indices->transfers[direction])
                : sum_size_bins(words, indices->size_bins[direction], DLOG_SIZE_BIN_COUNT);
        record.seconds[direction] = get_clamped_seconds(words, indices->time[direction]);
    }
    record.seconds[ANALYSIS_META] = get_clamped_seconds(words, indices->meta_time);
    /* Non-blocking transfers execute inside the wait call, whose time goes to the direction with more bytes.
     */
    if (indices->wait_time) {
        bool is_mostly_read = words[indices->bytes[DLOG_READ]].i > words[indices->bytes[DLOG_WRITE]].i;
        record.seconds[is_mostly_read ? DLOG_READ : DLOG_WRITE] =
            get_clamped_seconds(words, indices->wait_time);
    }
    record.total_seconds = analysis_sum_seconds(record.seconds);
    set_fastest_and_slowest(context, &record);
    return record;
}
