#include "darshan-runtime/store/evict.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/format/merge.h"
#include "darshan-runtime/store/record-table.h"
#include "darshan-runtime/store/state-file.h"
#include "darshan-runtime/store/trace-buffer.h"

#include <string.h>

enum {
    COST_BUCKETS_PER_DOUBLING = 8,
    COST_BUCKET_COUNT = 64 * COST_BUCKETS_PER_DOUBLING,
    EVICTED_PIN_COUNT = INT32_MIN / 2, /* A negative count prevents new pins. */
    PREFETCH_DISTANCE = 1 << 13,
};

static struct dlog_shard *get_shard_at(const struct drt_process *process, uint32_t offset)
{
    return offset ? dlog_get_block_address(process->state_file, offset) : NULL;
}

/* Returns the logarithm of the record's cost, which is its bytes plus its I/O time in ticks. The units are
 * comparable, because a fast disk transfers about one byte in one tick. */
static int compute_cost_bucket(const struct drt_process *process, const struct dlog_record *record)
{
    if (record->block.region == DLOG_LUSTRE) /* A layout record has the cost of its file's record. */
        record = drt_find_record(process, DLOG_POSIX, record->id)
                     ?: drt_find_record(process, DLOG_STDIO, record->id) ?: record;
    const struct dlog_module *module = &dlog_modules[record->block.region];
    uint64_t cost = COST_BUCKETS_PER_DOUBLING;
    for (const struct dlog_shard *shard = get_shard_at(process, record->block.next); shard;
         shard = get_shard_at(process, shard->block.next)) {
        cost += dlog_sum_record_bytes(module, shard->words);
        for (uint32_t i = module->word_count; i-- && dlog_is_real_rule(module->counters[i].rule);)
            cost += module->counters[i].rule == DLOG_TIME ? shard->words[i].u : 0;
    }
    int exponent = 63 - __builtin_clzll(cost | COST_BUCKETS_PER_DOUBLING);
    return exponent * COST_BUCKETS_PER_DOUBLING +
           (int)(cost >> (exponent - 3) & (COST_BUCKETS_PER_DOUBLING - 1));
}

/* Returns the first evictable record at or after `*offset`, and advances `*offset` past it; or null. */
static struct dlog_record *find_next_candidate(struct drt_process *process, uint32_t *offset,
                                               enum dlog_region region)
{
    while (*offset < process->state_file->used) {
        struct dlog_record *record = dlog_get_block_address(process->state_file, *offset);
        /* The next block's address depends on this block's size, which defeats the hardware prefetcher. */
        drt_prefetch_range((const char *)record + PREFETCH_DISTANCE, dlog_get_block_size(&record->block));
        *offset += dlog_get_block_size(&record->block);
        if (record->block.kind == DLOG_RECORD_BLOCK && !record->pin_count && record->name_length &&
            record->name[0] != '<' &&
            (region == DLOG_REGIONS || (record->block.region == region && !record->is_aggregate)))
            return record;
    }
    return NULL;
}

/* Copies the counters of `shard` to `words`, frees its overflow tables, and clears its record and owner. */
static void detach_shard(struct drt_process *process, struct dlog_shard *shard, dlog_word *words)
{
    dlog_shard_read(drt_get_state_file_view(process), shard, words);
    for (int i = 0; i < 2; i++)
        if (shard->overflow_tables[i])
            drt_free_block(process, dlog_get_block_address(process->state_file, shard->overflow_tables[i]));
    shard->overflow_is_full[0] = shard->overflow_is_full[1] = false;
    shard->overflow_tables[0] = shard->overflow_tables[1] = shard->record = 0;
    shard->owner = NULL;
}

/* Frees a record whose pin count is EVICTED_PIN_COUNT. If `sum` is not null, the counters are added to it. */
static void remove_record(struct drt_process *process, struct dlog_record *record, struct dlog_shard *sum)
{
    struct drt_record_table *table = process->record_table;
    struct dlog_shard *shard = get_shard_at(process, record->block.next), *next;
    drt_unlink_record(process, record);
    table->file_record_counts[record->block.region] -= !record->is_aggregate;
    table->record_count--;
    drt_free_block(process, &record->block);
    for (; shard; shard = next) {
        dlog_word words[DLOG_MAX_WORDS];
        next = get_shard_at(process, shard->block.next);
        detach_shard(process, shard, words);
        if (sum) {
            dlog_merge_tick_records(&dlog_modules[sum->block.region], sum->words, words);
            sum->last_direction = shard->last_direction ?: sum->last_direction;
        }
        drt_free_block(process, &shard->block);
    }
}

struct record_merge {
    struct drt_process *process;
    struct dlog_record *source, *target;
    struct dlog_shard *sum;
};

static void merge_record_locked(void *context)
{
    struct record_merge *merge = context;
    int32_t expected_pins = 1;
    if (merge->source != merge->target &&
        atomic_compare_exchange_strong(&merge->source->pin_count, &expected_pins, EVICTED_PIN_COUNT))
        remove_record(merge->process, merge->source, merge->sum);
    else
        drt_unpin_record(merge->source);
}

void drt_merge_and_remove_record(struct drt_thread *thread, struct dlog_record *source,
                                 struct dlog_record *target)
{
    struct record_merge merge = {thread->process, source, target,
                                 target ? drt_get_shard(thread, target) : NULL};
    drt_call_locked(thread->process, merge_record_locked, &merge);
}

/* Merges `shard` into the shard of `aggregate` that has no owner, which no thread updates concurrently. If
 * there is none, `shard` becomes that shard. */
static void merge_shard_into_aggregate(struct drt_process *process, struct dlog_record *aggregate,
                                       struct dlog_shard *shard)
{
    struct dlog_shard *sum = get_shard_at(process, aggregate->block.next);
    while (sum && sum->owner)
        sum = get_shard_at(process, sum->block.next);
    dlog_word words[DLOG_MAX_WORDS];
    const struct dlog_module *module = &dlog_modules[shard->block.region];
    detach_shard(process, shard, words);
    if (sum) {
        dlog_merge_tick_records(module, sum->words, words);
        drt_free_block(process, &shard->block);
        return;
    }
    memcpy(shard->words, words, module->word_count * sizeof *words);
    shard->record = dlog_get_block_offset(process->state_file, aggregate);
    shard->block.next = aggregate->block.next;
    __atomic_store_n(&aggregate->block.next, dlog_get_block_offset(process->state_file, shard),
                     __ATOMIC_RELEASE);
}

static void evict_record(struct drt_process *process, struct dlog_record *record)
{
    int32_t expected_pins = 0;
    if (!atomic_compare_exchange_strong(&record->pin_count, &expected_pins, EVICTED_PIN_COUNT))
        return;
    if (drt_is_tracing_transfers && !record->is_aggregate)
        drt_store_trace_name(process, record);
    if (record->block.region == DLOG_LUSTRE) { /* Layouts cannot be aggregated. */
        remove_record(process, record, NULL);
        return;
    }
    struct drt_record_table *table = process->record_table;
    const char *slash = memrchr(record->name, '/', record->name_length);
    size_t directory_length = slash ? slash - record->name : 0;
    static dlog_aggregate_name name_buffer; /* protected by the process lock */
    uint64_t id = drt_compute_aggregate_id(name_buffer, record->name, directory_length);
    struct dlog_record *aggregate = drt_find_record(process, record->block.region, id);
    struct dlog_shard *shard = get_shard_at(process, record->block.next), *next;
    drt_unlink_record(process, record);
    process->state_file->evicted_count += !record->is_aggregate;
    table->file_record_counts[record->block.region] -= !record->is_aggregate;
    record->block.next = 0;
    if (aggregate && aggregate != record) {
        table->record_count--;
        drt_free_block(process, &record->block);
    } else {
        /* The record is converted to the directory's aggregate record in place, which needs no allocation. */
        aggregate = record;
        record->name_length = directory_length;
        record->is_aggregate = true;
        record->cost_bucket = COST_BUCKET_COUNT;
        record->id = id;
        drt_link_record(process, record);
        record->pin_count = 0;
    }
    for (; shard; shard = next) {
        next = get_shard_at(process, shard->block.next);
        merge_shard_into_aggregate(process, aggregate, shard);
    }
}

/* Evicts the cheaper half of either the file records or the aggregate records, and returns how many it
 * selected. File records are preferred. Aggregate records are numerous only if each directory holds few
 * files. */
static size_t evict_cheaper_half(struct drt_process *process, enum dlog_region region)
{
    enum { FILES, AGGREGATES };
    static uint32_t histogram[2][COST_BUCKET_COUNT]; /* protected by the process lock */
    size_t totals[2] = {0, 0};
    uint32_t offset = DLOG_FIRST_BLOCK_OFFSET;
    memset(histogram, 0, sizeof histogram);
    for (struct dlog_record *record; (record = find_next_candidate(process, &offset, region));) {
        record->cost_bucket = compute_cost_bucket(process, record);
        histogram[record->is_aggregate][record->cost_bucket]++;
        totals[record->is_aggregate]++;
    }
    bool evict_aggregates = totals[AGGREGATES] > totals[FILES] / 2 &&
                            (totals[AGGREGATES] > process->record_table->record_count / 8 || !totals[FILES]);
    size_t target_count = (totals[evict_aggregates] + 1) / 2, median_quota = target_count;
    int median = 0;
    while (histogram[evict_aggregates][median] < median_quota)
        median_quota -= histogram[evict_aggregates][median++];
    offset = DLOG_FIRST_BLOCK_OFFSET;
    for (struct dlog_record *record; (record = find_next_candidate(process, &offset, region));) {
        int bucket = record->is_aggregate == evict_aggregates ? record->cost_bucket : COST_BUCKET_COUNT;
        if (bucket < median || (bucket == median && median_quota && median_quota--))
            evict_record(process, record);
    }
    return target_count;
}

void drt_evict_records(struct drt_process *process, enum dlog_region region)
{
    enum { MAX_PASSES = 64 }; /* In a deep tree, each pass moves records up by only one directory level. */
    const struct drt_storage *storage = process->storage;
    size_t target_bytes = MIN(storage->allocated_bytes, storage->budget) / 3 * 2;
    for (int pass = 0; pass < MAX_PASSES && evict_cheaper_half(process, region); pass++)
        if (region != DLOG_REGIONS || storage->allocated_bytes < target_bytes)
            break;
}
