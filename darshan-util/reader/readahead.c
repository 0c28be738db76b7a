/* One thread decodes the region sequentially, and only its results define the content and the errors.
 * Speculative chunks let it skip the streams that they have decoded; it decodes the remaining streams. They
 * are needed because one thread decompresses a large DXT region more slowly than the tools process it. */
#include "darshan-util/reader/readahead.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/reader/speculative-chunk.h"

#include <stdlib.h>
#include <string.h>

/* The content size that one task should produce. No chunk can run inside a long compressed stream, so
 * decoding pauses between two fills; larger fills make those pauses rare. */
enum { FILL_SIZE = 1 << 18, LONG_STREAM_FILL_SIZE = 1 << 21, CHUNK_CONTENT_SIZE = 1 << 20 };
/* With fewer stored bytes remaining, the page faults on the chunks' buffers cost more than the chunks save.
 */
enum { MIN_SPECULATION_SIZE = 1 << 20 };
/* A full chunk of this stored size still has a compression ratio below the limit of region-stream.c. */
enum { MIN_CHUNK_STORED_SIZE = 1 << 14 };
enum { CHUNK_COUNT = 4 };

struct dlog_readahead {
    struct dlog_stream stream;
    struct dlog_task fill_task;
    bool is_filling;    /* while this is set, only `fill_task` may access `stream` and the chunks */
    char *spare_window; /* the previous window of `stream`; the two are swapped after each fill */
    size_t spare_capacity;
    /* `chunks` is a ring. The chunks from `consumed_count` up to `started_count` are being decoded. */
    struct dlog_speculative_chunk chunks[CHUNK_COUNT];
    size_t consumed_count, started_count;
    uint64_t next_chunk_offset;
    const char *unread; /* content in `spare_window` or in the chunk that was consumed last */
    size_t unread_size;
};

/* Starts all idle chunks but one, whose content the caller may still be reading. Their size is derived from
 * the compression ratio and the stream sizes seen so far. */
static void start_chunks(struct dlog_readahead *readahead)
{
    const struct dlog_stream *stream = &readahead->stream;
    uint64_t ratio = 1 + stream->content_size / (dlog_stream_get_offset(stream) - stream->region_start);
    uint64_t overlap =
        MIN(stream->max_consumed_size * 3 / 2 + MIN_CHUNK_STORED_SIZE, DLOG_CHUNK_MAX_STORED_SIZE / 2);
    uint64_t search_size = MAX(CHUNK_CONTENT_SIZE / ratio, overlap);
    while (readahead->started_count - readahead->consumed_count < CHUNK_COUNT - 1 &&
           readahead->next_chunk_offset < stream->region_end) {
        struct dlog_speculative_chunk *chunk = &readahead->chunks[readahead->started_count++ % CHUNK_COUNT];
        chunk->source = stream->source;
        chunk->search_start = readahead->next_chunk_offset;
        chunk->search_end = readahead->next_chunk_offset =
            MIN(chunk->search_start + search_size, stream->region_end);
        chunk->read_end = MIN(chunk->search_end + overlap, stream->region_end);
        dlog_speculative_chunk_start(chunk);
    }
}

static void fill_window(void *context)
{
    struct dlog_readahead *readahead = context;
    struct dlog_stream *stream = &readahead->stream;
    dlog_stream_fill(stream, stream->codec.in_stream ? LONG_STREAM_FILL_SIZE : FILL_SIZE);
    readahead->next_chunk_offset = dlog_stream_get_offset(stream);
    if (dlog_stream_can_skip(stream) &&
        stream->region_end - readahead->next_chunk_offset >= MIN_SPECULATION_SIZE)
        start_chunks(readahead);
}

static void start_fill_task(struct dlog_readahead *readahead)
{
    readahead->is_filling = true;
    dlog_task_start(&readahead->fill_task, fill_window, readahead);
}

/* Uses the next chunk that begins at the stream's offset, and discards the chunks before it. Returns false if
 * there is none. */
static bool consume_chunk(struct dlog_readahead *readahead)
{
    while (readahead->consumed_count < readahead->started_count) {
        struct dlog_speculative_chunk *chunk = &readahead->chunks[readahead->consumed_count++ % CHUNK_COUNT];
        dlog_task_wait(&chunk->task);
        if (chunk->decoded_start != dlog_stream_get_offset(&readahead->stream))
            continue;
        dlog_stream_skip(&readahead->stream, chunk->decoded_end, chunk->content_size);
        readahead->unread = chunk->content;
        readahead->unread_size = chunk->content_size;
        start_chunks(readahead);
        return true;
    }
    return false;
}

static void swap_windows(struct dlog_readahead *readahead)
{
    struct dlog_stream *stream = &readahead->stream;
    char *spare_window = readahead->spare_window;
    size_t spare_capacity = readahead->spare_capacity;
    readahead->unread = readahead->spare_window = stream->window;
    readahead->spare_capacity = stream->window_capacity;
    readahead->unread_size = stream->window_end;
    stream->window = spare_window;
    stream->window_capacity = spare_capacity;
    stream->window_end = 0;
}

/* Points `unread` at the next content. Returns false at the end of the region. */
static bool wait_for_content(struct dlog_readahead *readahead)
{
    struct dlog_stream *stream = &readahead->stream;
    if (readahead->is_filling)
        dlog_task_wait(&readahead->fill_task);
    else if (consume_chunk(readahead))
        return true;
    else if (!dlog_stream_is_exhausted(stream))
        fill_window(readahead);
    else
        return false;
    readahead->is_filling = false;
    swap_windows(readahead);
    if (readahead->consumed_count == readahead->started_count && !dlog_stream_is_exhausted(stream))
        start_fill_task(readahead);
    return true;
}

struct dlog_readahead *dlog_readahead_start(struct dlog_stream *stream)
{
    struct dlog_readahead *readahead = calloc(1, sizeof *readahead);
    if (readahead) {
        readahead->stream = *stream;
        *stream = (struct dlog_stream){0};
        start_fill_task(readahead);
    }
    return readahead;
}

size_t dlog_readahead_read(struct dlog_readahead *readahead, char *buffer, size_t size,
                           char error[DLOG_STREAM_ERROR_SIZE])
{
    while (!readahead->unread_size) {
        if (!wait_for_content(readahead)) {
            memcpy(error, readahead->stream.error, DLOG_STREAM_ERROR_SIZE);
            return 0;
        }
    }
    size = MIN(size, readahead->unread_size);
    memcpy(buffer, readahead->unread, size);
    readahead->unread += size;
    readahead->unread_size -= size;
    return size;
}

void dlog_readahead_stop(struct dlog_readahead *readahead)
{
    if (!readahead)
        return;
    dlog_task_free(&readahead->fill_task);
    for (int i = 0; i < CHUNK_COUNT; i++)
        dlog_speculative_chunk_free(&readahead->chunks[i]);
    dlog_stream_free(&readahead->stream);
    free(readahead->spare_window);
    free(readahead);
}
