/* The slow paths of the inline functions in count.h. */
#include "darshan-runtime/count/count.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/format/layers.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/sandbox.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/store/state-file.h"

#include <string.h>

// clang-format off
const struct drt_size_bin drt_size_bins[64] = {
    [0 ... 6] = {0, 100},
    [7 ... 10] = {1, 1 << 10},
    [11 ... 13] = {2, 10 << 10},
    [14 ... 16] = {3, 100 << 10},
    [17 ... 20] = {4, 1 << 20},
    [21 ... 22] = {5, 4 << 20},
    [23] = {6, 10 << 20},
    [24 ... 26] = {7, 100 << 20},
    [27 ... 63] = {8, 1 << 30},
};
// clang-format on

static struct dlog_top_value_indices get_top_value_indices(const struct dlog_shard *shard,
                                                           enum drt_top_values_kind kind)
{
    const struct dlog_counter_indices *indices = &dlog_modules[shard->block.region].indices;
    return kind == DRT_TOP_SIZES ? indices->sizes : indices->strides;
}

struct block_request {
    struct drt_process *process;
    enum dlog_block_kind kind;
    enum dlog_region region;
    size_t size;
    void *block; /* the result */
};

static void serve_block_request(void *context)
{
    struct block_request *request = context;
    request->block = drt_allocate_block(request->process, request->kind, request->region, request->size);
}

/* Returns a zeroed block that is not yet published, or null. */
static void *allocate_block(struct block_request request)
{
    drt_call_locked(request.process, serve_block_request, &request);
    return request.block;
}

static NOINLINE struct dlog_overflow_table *add_overflow_table(struct drt_process *process,
                                                               struct dlog_shard *shard,
                                                               enum drt_top_values_kind kind, size_t width)
{
    struct dlog_overflow_table *overflow = allocate_block((struct block_request){
        process, DLOG_OVERFLOW_TABLE_BLOCK, shard->block.region,
        sizeof *overflow + DLOG_OVERFLOW_TABLE_CAPACITY * (1 + width) * sizeof(dlog_word)});
    if (overflow) {
        drt_publish_block(&overflow->block, DLOG_OVERFLOW_TABLE_BLOCK);
        shard->overflow_tables[kind] = dlog_get_block_offset(process->state_file, overflow);
    }
    return overflow;
}

static void clear_rejection_bit(struct dlog_overflow_table *overflow, uint64_t value)
{
    unsigned hash = drt_hash_top_value(value);
    overflow->absent_hashes[hash / 64] &= ~((uint64_t)1 << hash % 64);
}

/* The log format counts only the first 32 distinct values. Once a shard has them, this filter rejects every
 * value whose hash differs from all of theirs. */
static NOINLINE void build_rejection_filter(struct dlog_overflow_table *overflow, struct dlog_shard *shard,
                                            enum drt_top_values_kind kind)
{
    struct dlog_top_value_indices indices = get_top_value_indices(shard, kind);
    memset(overflow->absent_hashes, 0xFF, sizeof overflow->absent_hashes);
    for (size_t i = 0; i < DLOG_TOP_VALUE_COUNT; i++)
        clear_rejection_bit(overflow, shard->words[indices.values + i * indices.width].u);
    for (size_t i = 0; i < DLOG_OVERFLOW_TABLE_CAPACITY; i++)
        clear_rejection_bit(overflow, overflow->entries[i * (1 + indices.width) + 1].u);
    shard->overflow_is_full[kind] = true;
}

ALWAYS_INLINE void count_in_overflow_table(struct dlog_overflow_table *overflow, struct dlog_shard *shard,
                                           enum drt_top_values_kind kind, const dlog_word *value,
                                           size_t width)
{
    size_t bucket = drt_hash_top_value(value[0].u) % sizeof overflow->index;
    for (; overflow->index[bucket]; bucket = (bucket + 1) % sizeof overflow->index) {
        dlog_word *entry = &overflow->entries[(overflow->index[bucket] - 1) * (1 + width)];
        if (!memcmp(entry + 1, value, width * sizeof *value)) {
            entry->i++;
            return;
        }
    }
    if (overflow->used == DLOG_OVERFLOW_TABLE_CAPACITY)
        return;
    dlog_word *entry = &overflow->entries[overflow->used * (1 + width)];
    memcpy(entry + 1, value, width * sizeof *value);
    entry->i = 1;
    overflow->index[bucket] = ++overflow->used;
    if (overflow->used == DLOG_OVERFLOW_TABLE_CAPACITY)
        build_rejection_filter(overflow, shard, kind);
}

NOINLINE void drt_count_multiword_frequency(struct drt_thread *thread, struct dlog_shard *shard,
                                            enum drt_top_values_kind kind, const dlog_word *value)
{
    struct dlog_top_value_indices indices = get_top_value_indices(shard, kind);
    size_t size = indices.width * sizeof *value;
    for (size_t i = 0; i < DLOG_TOP_VALUE_COUNT; i++) {
        dlog_word *stored = &shard->words[indices.values + i * indices.width];
        if (!stored->i)
            memcpy(stored, value, size);
        if (!memcmp(stored, value, size)) {
            shard->words[indices.counts + i].i++;
            return;
        }
    }
    struct dlog_overflow_table *overflow =
        shard->overflow_tables[kind]
            ? dlog_get_block_address(thread->process->state_file, shard->overflow_tables[kind])
            : add_overflow_table(thread->process, shard, kind, indices.width);
    if (overflow)
        count_in_overflow_table(overflow, shard, kind, value, indices.width);
}

NOINLINE void drt_count_frequency_slow_path(struct drt_thread *thread, struct dlog_shard *shard,
                                            enum drt_top_values_kind kind, int64_t value)
{
    if (likely(shard->overflow_tables[kind]))
        count_in_overflow_table(
            dlog_get_block_address(thread->process->state_file, shard->overflow_tables[kind]), shard, kind,
            &(dlog_word){value}, 1);
    else
        drt_count_multiword_frequency(thread, shard, kind, &(dlog_word){value});
}

static struct dlog_heatmap_block *add_heatmap_block(struct drt_process *process, enum dlog_layer layer)
{
    enum dlog_region region = dlog_io_layers[dlog_find_layer_by_trace_layer(layer)].file_region;
    struct dlog_heatmap_block *heatmap =
        allocate_block((struct block_request){process, DLOG_HEATMAP_BLOCK, region, sizeof *heatmap});
    if (heatmap) {
        heatmap->map.origin_ns = drt_job.identity.origin_ns;
        drt_publish_block(&heatmap->block, DLOG_HEATMAP_BLOCK);
    }
    process->state_file->process[PROCESS_THREADS].i = process->thread_count;
    return heatmap;
}

/* Bins are intervals of wall time, so that the heat maps of all processes are aligned. The end of the current
 * bin is converted to ticks with the rate measured so far. The clock sample is also stored in the state file,
 * where a reader needs it to convert ticks if the process is killed. */
COLD void drt_advance_heatmap_cursor(struct drt_thread *thread, enum dlog_layer layer,
                                     enum dlog_direction direction, int64_t bytes, struct drt_span span)
{
    /* The tick rate is extrapolated over at most this multiple of the interval in which it was measured. */
    enum { MAX_EXTRAPOLATION = 32 };
    if (drt_has_stopped)
        return;
    struct drt_heatmap_cursor *cursor = &thread->heatmap_cursors[layer];
    struct dlog_state_file *state = thread->process->state_file;
    struct dlog_clock_sample now = state->latest_sample = drt_sample_clocks();
    int64_t elapsed_ns = now.monotonic_ns - state->first_sample.monotonic_ns,
            elapsed_ticks = now.ticks - state->first_sample.ticks;
    if (elapsed_ticks <= 0 || elapsed_ns <= 0)
        elapsed_ticks = elapsed_ns = MAX(elapsed_ns, 1);
    int64_t valid_ns = MIN(elapsed_ns, (int64_t)DLOG_INITIAL_BIN_NS) * MAX_EXTRAPOLATION;
    cursor->bin = thread->discarded_bins;
    if (drt_settings.modules >> DLOG_HEATMAP & 1 &&
        (cursor->heatmap || (cursor->heatmap = add_heatmap_block(thread->process, layer)))) {
        struct dlog_heatmap *map = &cursor->heatmap->map;
        int64_t end_ns = state->first_sample_ns + elapsed_ns - map->origin_ns;
        int64_t start_ns =
            end_ns - (int64_t)((__int128)(now.ticks - span.start) * elapsed_ns / elapsed_ticks);
        int bin = dlog_heatmap_add(map, direction, start_ns, end_ns, bytes);
        int64_t remaining_ns = (bin + 1) * dlog_heatmap_get_bin_ns(map) - end_ns;
        valid_ns = MIN(remaining_ns, valid_ns);
        cursor->bin = &map->bins[DLOG_READ][bin];
    }
    /* This code runs in the job's floating-point environment, so it uses integers. */
    cursor->bin_end = now.ticks + (int64_t)((__int128)valid_ns * elapsed_ticks / elapsed_ns);
}
