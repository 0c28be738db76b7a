/* Decompresses a range of a region on a worker thread, without decoding what precedes it.
 *
 * A region has no index of its zlib streams, so the worker searches the range for a zlib header. A match
 * could lie inside another stream: the result is valid only if the preceding streams end at
 * `decoded_start`. The worker reports no errors; it stops at the first stream that it cannot decode. */
#ifndef DARSHAN_UTIL_READER_SPECULATIVE_CHUNK_H
#define DARSHAN_UTIL_READER_SPECULATIVE_CHUNK_H

#include "darshan-util/reader/codec.h"
#include "darshan-util/reader/source.h"
#include "darshan-util/support/task.h"

enum { DLOG_CHUNK_MAX_STORED_SIZE = 1 << 21, DLOG_CHUNK_MAX_CONTENT_SIZE = 1 << 22 };

/* A chunk starts zero-initialized, and can be started again after its task has finished. */
struct dlog_speculative_chunk {
    const struct dlog_source *source;
    /* The request: the streams that begin in [search_start, search_end) and end by `read_end`. */
    uint64_t search_start, search_end, read_end;
    struct dlog_task task;
    /* The result: the stored bytes in [decoded_start, decoded_end) decompress to `content`. */
    uint64_t decoded_start, decoded_end;
    char *content;
    size_t content_size;
    char *input_buffer;
    struct dlog_codec codec;
};

/* Starts `task`. If allocation fails, the result is empty. */
void dlog_speculative_chunk_start(struct dlog_speculative_chunk *chunk);
void dlog_speculative_chunk_free(struct dlog_speculative_chunk *chunk);

#endif
