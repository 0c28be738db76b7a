/* The counter updates that all modules share. With a constant table of counter indices, the inline functions
 * compile to additions at fixed offsets. */
#ifndef DARSHAN_RUNTIME_COUNT_COUNT_H
#define DARSHAN_RUNTIME_COUNT_COUNT_H

#include "darshan-log/format/counter-indices.h"
#include "darshan-runtime/store/record-table.h"

ALWAYS_INLINE void drt_count_time(dlog_word *words, int time_index, struct drt_span span)
{
    words[time_index].i += span.end - span.start;
}

/* Adds the duration of a call, and updates the timestamps of the first call's start and the last call's end.
 */
ALWAYS_INLINE void drt_count_span(dlog_word *words, int start_index, int end_index, int time_index,
                                  struct drt_span span)
{
    if (unlikely(!words[start_index].i))
        words[start_index].i = span.start;
    words[end_index].i = span.end;
    drt_count_time(words, time_index, span);
}

/* Maps floor(log2(size)) to a bin of the size histogram. Sizes above `limit` belong to the next bin. */
extern const struct drt_size_bin {
    int32_t bin, limit;
} drt_size_bins[64] HIDDEN;

ALWAYS_INLINE int drt_get_size_bin(int64_t bytes)
{
    const struct drt_size_bin *row = &drt_size_bins[63 ^ __builtin_clzll(bytes | 1)];
    return row->bin + (bytes > row->limit);
}

/* A record reports its four most frequent access sizes and strides. A shard counts the first four distinct
 * values of each kind in its counters, and the next 28 in an overflow table. */
enum drt_top_values_kind { DRT_TOP_SIZES, DRT_TOP_STRIDES };

/* Counts one occurrence of a value of one or more words. Its first word must not be 0. */
void drt_count_multiword_frequency(struct drt_thread *thread, struct dlog_shard *shard,
                                   enum drt_top_values_kind kind, const dlog_word *value);
/* Counts one occurrence of a value that is not among the four in the shard's counters. */
void drt_count_frequency_slow_path(struct drt_thread *thread, struct dlog_shard *shard,
                                   enum drt_top_values_kind kind, int64_t value);

/* Returns a 10-bit hash of `value`. */
ALWAYS_INLINE unsigned drt_hash_top_value(uint64_t value)
{
    return value * 0x9E3779B97F4A7C15U >> 54;
}

/* Counts one occurrence of `value`, unless it is 0. */
ALWAYS_INLINE void drt_count_frequency(struct drt_thread *thread, struct dlog_shard *shard,
                                       enum drt_top_values_kind kind, struct dlog_top_value_indices indices,
                                       int64_t value)
{
    dlog_word *values = &shard->words[indices.values], *counts = &shard->words[indices.counts];
    if (likely(values[0].i == value)) {
        counts[0].i += value != 0;
        return;
    }
    /* In random I/O, almost no value is in the full table. A bit filter rejects them with a predictable
     * branch. */
    if (shard->overflow_is_full[kind]) {
        const struct dlog_overflow_table *overflow =
            dlog_get_block_address(thread->process->state_file, shard->overflow_tables[kind]);
        unsigned hash = drt_hash_top_value(value);
        if (overflow->absent_hashes[hash / 64] >> hash % 64 & 1)
            return;
    }
    /* This search has no branches, because applications often use a few values in an unpredictable order. */
    size_t index = (values[1].i == value) | 2 * (values[2].i == value) | 3 * (values[3].i == value);
    counts[index].i += (index != 0) & (value != 0);
    if (unlikely(!(index | (value == 0))))
        drt_count_frequency_slow_path(thread, shard, kind, value);
}

/* Adds a transfer that ended after the cursor's bin to the heat map, and moves the cursor to the current bin.
 */
void drt_advance_heatmap_cursor(struct drt_thread *thread, enum dlog_layer layer,
                                enum dlog_direction direction, int64_t bytes, struct drt_span span);

ALWAYS_INLINE void drt_add_to_heatmap(struct drt_thread *thread, enum dlog_layer layer,
                                      enum dlog_direction direction, int64_t bytes, struct drt_span span)
{
    struct drt_heatmap_cursor *cursor = &thread->heatmap_cursors[layer];
    if (likely(span.end < cursor->bin_end))
        cursor->bin[(size_t)direction * DLOG_HEATMAP_BIN_COUNT] += bytes;
    else
        drt_advance_heatmap_cursor(thread, layer, direction, bytes, span);
}

/* Updates the byte total, the size histogram and the count of switches between reading and writing. The
 * caller counts the call itself and the frequency of its size. */
ALWAYS_INLINE void drt_count_bytes(const struct dlog_counter_indices *indices, struct dlog_shard *shard,
                                   enum dlog_direction direction, int64_t bytes)
{
    dlog_word *words = shard->words;
    words[indices->bytes[direction]].i += bytes;
    words[indices->size_bins[direction] + drt_get_size_bin(bytes)].i++;
    if (shard->last_direction != direction + 1) {
        words[indices->switches].i += shard->last_direction != 0;
        shard->last_direction = direction + 1;
    }
}

/* Updates the timestamps, the total time and the slowest transfer. `ticks` is the time to add, which is less
 * than the length of `span` if the transfer overlapped other work. */
ALWAYS_INLINE void drt_count_transfer_time(const struct dlog_counter_indices *indices,
                                           struct dlog_shard *shard, enum dlog_direction direction,
                                           int64_t bytes, struct drt_span span, int64_t ticks)
{
    dlog_word *words = shard->words;
    if (unlikely(!words[indices->first_timestamp[direction]].i))
        words[indices->first_timestamp[direction]].i = span.start;
    words[indices->last_timestamp[direction]].i = span.end;
    words[indices->time[direction]].i += ticks;
    if (unlikely(ticks > words[indices->max_time[direction]].i)) {
        words[indices->max_time[direction]].i = ticks;
        words[indices->max_time_size[direction]].i = bytes;
    }
}

ALWAYS_INLINE void drt_add_call_to_totals(struct drt_layer_totals *totals, int64_t ticks)
{
    totals->calls++;
    totals->ticks += ticks;
}

#endif
