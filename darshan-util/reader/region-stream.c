#include "darshan-util/reader/region-stream.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/reader/readahead.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_WINDOW_SIZE = 1 << 15, MAX_WINDOW_SIZE = 1 << 22, MAX_FETCH_SIZE = 1 << 21 };

/* A region's content may be CONTENT_ALLOWANCE bytes plus `max_ratio` times its stored size. Identical heat
 * maps compress by a factor of 330 with zlib and 1,300 with bzip2. A decompression bomb reaches 1,030 with
 * zlib, and far more with bzip2. */
enum { CONTENT_ALLOWANCE = 1 << 25 };
static const struct {
    char name[16];
    uint64_t max_ratio;
} methods[] = {
    [DLOG_ZLIB] = {"zlib", 800},
    [DLOG_BZIP2] = {"bzip2", 5000},
    [DLOG_UNCOMPRESSED] = {"uncompressed", 1},
};

void dlog_stream_begin(struct dlog_stream *stream, const struct dlog_source *source, enum dlog_method method,
                       struct dlog_extent extent)
{
    dlog_readahead_stop(stream->readahead);
    stream->readahead = NULL;
    stream->source = source;
    stream->method = method;
    stream->region_start = stream->fetch_offset = MIN(extent.offset, source->size);
    stream->truncated = extent.length > source->size - stream->region_start;
    stream->region_end = stream->truncated ? source->size : stream->region_start + extent.length;
    stream->ended = stream->codec.in_stream = false;
    stream->content_size = stream->verified_size = 0;
    stream->window_start = stream->window_end = stream->codec.input_size = stream->max_consumed_size = 0;
    stream->max_content_size = UINT64_MAX;
    stream->error[0] = '\0';
}

/* Ends the stream, and removes from the window the content after the first `valid_size` bytes. */
static void end_at_content_size(struct dlog_stream *stream, uint64_t valid_size)
{
    stream->window_end -= MIN(stream->content_size - valid_size, dlog_stream_get_unread_size(stream));
    stream->ended = true;
}

__attribute__((format(printf, 2, 3))) static void end_with_error(struct dlog_stream *stream,
                                                                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(stream->error, sizeof stream->error, format, arguments);
    va_end(arguments);
    end_at_content_size(stream, stream->verified_size);
}

/* Moves the unread content to the start of the window, and enlarges the window for a request of `size`. */
static void reserve_window(struct dlog_stream *stream, size_t size)
{
    /* The window should hold the content of a complete compressed stream, so that the stream's checksum is
     * verified before the caller reads any of it. */
    bool decompresses = !stream->readahead && stream->method != DLOG_UNCOMPRESSED;
    uint64_t estimated_size =
        decompresses ? 64 * (stream->region_end - stream->region_start) : 2 * MIN_WINDOW_SIZE;
    size_t capacity = size + DLOG_CLAMP(estimated_size, MIN_WINDOW_SIZE, MAX_WINDOW_SIZE);
    if (stream->window_start)
        memmove(stream->window, stream->window + stream->window_start, dlog_stream_get_unread_size(stream));
    stream->window_end -= stream->window_start;
    stream->window_start = 0;
    if (capacity <= stream->window_capacity)
        return;
    capacity += size + MIN_WINDOW_SIZE / 4;
    char *window = malloc(capacity);
    if (!window) {
        end_with_error(stream, "out of memory for a decompression buffer of %zu bytes", capacity);
        return;
    }
    if (stream->window_end)
        memcpy(window, stream->window, stream->window_end);
    free(stream->window);
    stream->window = window;
    stream->window_capacity = capacity;
}

/* Refills the codec's input, starting at the first byte that is not yet decoded. */
static bool fetch_input(struct dlog_stream *stream)
{
    uint64_t offset = dlog_stream_get_offset(stream);
    size_t size = MIN(stream->region_end - offset, MAX_FETCH_SIZE);
    if (!stream->source->contents && size > stream->input_capacity) {
        free(stream->input_buffer);
        stream->input_capacity = size > MAX_FETCH_SIZE / 8 ? MAX_FETCH_SIZE : size;
        if (!(stream->input_buffer = malloc(stream->input_capacity))) {
            end_with_error(stream, "out of memory for an input buffer of %zu bytes", stream->input_capacity);
            stream->input_capacity = 0;
            return false;
        }
    }
    stream->codec.input = dlog_source_get_bytes(stream->source, offset, size, stream->input_buffer);
    stream->codec.input_size = size;
    stream->fetch_offset = offset + size;
    if (!stream->codec.input)
        end_with_error(stream, "cannot read %zu bytes at file offset %" PRIu64 ": %m", size, offset);
    return stream->codec.input != NULL;
}

/* `starved` means that the codec had no input left and produced no content. */
static void handle_decode_result(struct dlog_stream *stream, enum dlog_decode_result result, bool starved)
{
    const char *method = methods[stream->method].name;
    uint64_t consumed = dlog_stream_get_offset(stream) - stream->region_start;
    uint64_t limit = CONTENT_ALLOWANCE + consumed * methods[stream->method].max_ratio;
    if (stream->content_size > stream->max_content_size)
        end_at_content_size(stream, stream->max_content_size);
    else if (stream->content_size > limit)
        end_with_error(stream,
                       "%" PRIu64 " stored bytes decompress to %" PRIu64 " bytes, expected at most %" PRIu64,
                       consumed, stream->content_size, limit);
    else if (result == DLOG_DECODE_STREAM_END)
        stream->verified_size = stream->content_size;
    else if (result == DLOG_DECODE_OUT_OF_MEMORY)
        end_with_error(stream, "out of memory for the %s decoder", method);
    else if (result == DLOG_DECODE_CORRUPT)
        end_with_error(stream, "corrupt %s stream at file offset %" PRIu64 ": invalid data or checksum",
                       method, stream->compressed_stream_offset);
    else if (starved && stream->truncated) /* The content decoded before the end of the file is valid. */
        stream->ended = true;
    else if (starved)
        end_with_error(stream,
                       "corrupt %s stream at file offset %" PRIu64
                       ": it continues past the end of the region at %" PRIu64,
                       method, stream->compressed_stream_offset, stream->region_end);
}

static void decode_input(struct dlog_stream *stream)
{
    struct dlog_codec *codec = &stream->codec;
    /* The fast decoder needs a complete zlib stream, so the input is refilled before one could be split. */
    size_t refill_threshold = codec->in_stream || stream->method != DLOG_ZLIB
                                  ? 0
                                  : MIN(2 * stream->max_consumed_size, MAX_FETCH_SIZE / 2);
    if (codec->input_size <= refill_threshold && stream->fetch_offset < stream->region_end &&
        !fetch_input(stream))
        return;
    size_t input_size = codec->input_size;
    if (!codec->in_stream && !input_size) {
        stream->ended = true;
        return;
    }
    if (!codec->in_stream)
        stream->compressed_stream_offset = dlog_stream_get_offset(stream);
    codec->output = stream->window + stream->window_end;
    codec->output_size =
        MIN(stream->window_capacity - stream->window_end, codec->in_stream ? 8 * MIN_WINDOW_SIZE : SIZE_MAX);
    enum dlog_decode_result result = dlog_codec_decode(codec, stream->method);
    stream->max_consumed_size = MAX(stream->max_consumed_size, input_size - codec->input_size);
    size_t produced = codec->output - (stream->window + stream->window_end);
    stream->window_end += produced;
    stream->content_size += produced;
    handle_decode_result(stream, result, !input_size && !produced);
}

/* Returns whether decoding further could verify the current compressed stream before any of its content is
 * read. That is impossible once the content has overflowed the window. */
static bool can_verify_compressed_stream(const struct dlog_stream *stream)
{
    return stream->codec.in_stream && stream->window_end < stream->window_capacity &&
           stream->content_size - stream->verified_size <= stream->window_end;
}

/* Copies at most 2 * MIN_WINDOW_SIZE bytes more than `size`, so that the content is still in the CPU cache
 * when it is read. */
static void copy_from_readahead(struct dlog_stream *stream, size_t size)
{
    size_t max_count = MIN(size + 2 * MIN_WINDOW_SIZE, stream->window_capacity) - stream->window_end;
    size_t count =
        dlog_readahead_read(stream->readahead, stream->window + stream->window_end, max_count, stream->error);
    stream->window_end += count;
    stream->ended = !count;
}

bool dlog_stream_fill(struct dlog_stream *stream, size_t size)
{
    stream->requested_size = size;
    if (stream->ended)
        return false;
    reserve_window(stream, size);
    while (!stream->ended && (stream->window_end < size || can_verify_compressed_stream(stream)))
        stream->readahead ? copy_from_readahead(stream, size) : decode_input(stream);
    return stream->window_end >= size;
}

void dlog_stream_skip(struct dlog_stream *stream, uint64_t offset, size_t content_size)
{
    stream->fetch_offset = offset;
    stream->codec.input_size = 0;
    stream->verified_size = stream->content_size += content_size;
}

void dlog_stream_free(struct dlog_stream *stream)
{
    dlog_readahead_stop(stream->readahead);
    dlog_codec_free(&stream->codec);
    free(stream->window);
    free(stream->input_buffer);
}
