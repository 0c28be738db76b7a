/* Counting for named arrays inside a file: HDF5 datasets and PnetCDF variables. */
#ifndef DARSHAN_RUNTIME_COUNT_ARRAYS_H
#define DARSHAN_RUNTIME_COUNT_ARRAYS_H

#include "darshan-runtime/count/layer-calls.h"

#include <string.h>

enum { DRT_SHAPE_DIMENSIONS = 5 };

/* The size and the hyperslab dimensions of one transfer. */
union drt_shape {
    struct {
        int64_t bytes, lengths[DRT_SHAPE_DIMENSIONS], strides[DRT_SHAPE_DIMENSIONS];
    };
    dlog_word words[DLOG_SHAPE_WORDS];
};

/* Two small memsets compile to plain stores. A single large one would compile to a slow `rep stos`. */
ALWAYS_INLINE void drt_clear_shape(union drt_shape *shape)
{
    memset(shape->lengths, 0, sizeof shape->lengths);
    memset(shape->strides, 0, sizeof shape->strides);
}

/* Returns the pinned record named "FILE:ARRAY", or null. The name is truncated to DLOG_NAME_MAX bytes. */
struct dlog_record *drt_pin_array_record(struct drt_thread *thread, enum dlog_region region,
                                         struct drt_name file, const char *array);

struct drt_array_transfer {
    enum dlog_direction direction;
    size_t array_count;  /* the arrays that the call transferred; its time is divided equally among them */
    bool is_first_array; /* The call itself is counted in the LAYER record of the first array's file. */
    const union drt_shape *shape;
};

/* Returns the thread's counters of `record`, or null. `record` may be null. */
ALWAYS_INLINE dlog_word *drt_get_counters(struct drt_thread *thread, struct dlog_record *record)
{
    struct dlog_shard *shard = record ? drt_get_shard(thread, record) : NULL;
    return shard ? shard->words : NULL;
}

ALWAYS_INLINE bool drt_is_same_shape(const dlog_word *stored, const union drt_shape *shape)
{
    uint64_t difference = 0;
#pragma GCC unroll 11
    for (int i = 0; i < DLOG_SHAPE_WORDS; i++)
        difference |= stored[i].u ^ shape->words[i].u;
    return !difference;
}

/* Adds a read or write to `array_record` and to the file's `layer_record`; either may be null. Returns the
 * array's counters, or null. The caller increments the module's count of reads or writes. */
ALWAYS_INLINE dlog_word *
drt_count_array_transfer(struct drt_thread *thread, const struct dlog_counter_indices *indices,
                         struct dlog_record *array_record, struct dlog_record *layer_record,
                         const struct drt_layer_call *call, struct drt_array_transfer transfer)
{
    int64_t bytes = transfer.shape->bytes, ticks = call->span.end - call->span.start;
    dlog_word *layer_words = transfer.is_first_array ? drt_count_layer_call(thread, layer_record, call)
                                                     : drt_get_counters(thread, layer_record);
    if (layer_words)
        layer_words[LAYER_BYTES_READ + transfer.direction].i += bytes;
    struct dlog_shard *shard = array_record ? drt_get_shard(thread, array_record) : NULL;
    if (!shard)
        return NULL;
    if (unlikely(transfer.array_count > 1))
        ticks /= (int64_t)transfer.array_count;
    drt_count_bytes(indices, shard, transfer.direction, bytes);
    drt_count_transfer_time(indices, shard, transfer.direction, bytes, call->span, ticks);
    if (bytes && drt_is_same_shape(&shard->words[indices->sizes.values], transfer.shape))
        shard->words[indices->sizes.counts].i++;
    else if (bytes)
        drt_count_multiword_frequency(thread, shard, DRT_TOP_SIZES, transfer.shape->words);
    return shard->words;
}

#endif
