/* Sequential access to the decompressed content of one region, through a window of bounded size.
 *
 * A region is stored as a sequence of compressed streams, usually one for each rank. "Stored" sizes and
 * offsets refer to the file, and "content" to the decompressed bytes. */
#ifndef DARSHAN_UTIL_READER_REGION_STREAM_H
#define DARSHAN_UTIL_READER_REGION_STREAM_H

#include "darshan-util/reader/codec.h"
#include "darshan-util/reader/source.h"

enum { DLOG_MAX_RECORD_SIZE = 1 << 22, DLOG_STREAM_ERROR_SIZE = 160 };

/* A zero-initialized stream is ready for dlog_stream_begin, and can read one region after another. */
struct dlog_stream {
    const struct dlog_source *source;
    enum dlog_method method;
    struct dlog_codec codec;
    uint64_t region_start, region_end; /* file offsets, limited to the file size */
    uint64_t fetch_offset;             /* file offset of the first byte not yet in the input buffer */
    uint64_t compressed_stream_offset; /* file offset of the compressed stream being decoded */
    bool truncated;                    /* the file ends before the region does */
    bool ended;
    uint64_t content_size;            /* bytes decoded so far */
    uint64_t verified_size;           /* bytes decoded from compressed streams with a valid checksum */
    uint64_t max_content_size;        /* the content after this many bytes is known to be corrupt */
    struct dlog_readahead *readahead; /* background decoder owned by the stream, or null */
    char *window;
    size_t window_start, window_end, window_capacity; /* the unread content lies between start and end */
    size_t requested_size; /* the argument of the last dlog_stream_fill, for error messages */
    char *input_buffer;
    size_t input_capacity;
    size_t max_consumed_size;           /* maximum input size that one codec call has consumed */
    char error[DLOG_STREAM_ERROR_SIZE]; /* error message if the stream ended early, or empty */
};

/* Starts to read the region at `extent`. */
void dlog_stream_begin(struct dlog_stream *stream, const struct dlog_source *source, enum dlog_method method,
                       struct dlog_extent extent);
/* Decodes until the window holds `size` unread bytes. Returns false if the stream ends first. */
bool dlog_stream_fill(struct dlog_stream *stream, size_t size);
/* Advances to `offset`, past complete compressed streams that another thread decoded to `content_size` bytes.
 */
void dlog_stream_skip(struct dlog_stream *stream, uint64_t offset, size_t content_size);
void dlog_stream_free(struct dlog_stream *stream);

/* Returns the file offset of the first byte that is not yet decoded. */
static inline uint64_t dlog_stream_get_offset(const struct dlog_stream *stream)
{
    return stream->fetch_offset - stream->codec.input_size;
}

/* Returns whether dlog_stream_fill would find neither more content nor an error. */
static inline bool dlog_stream_is_exhausted(const struct dlog_stream *stream)
{
    return stream->ended ||
           (!stream->codec.in_stream && dlog_stream_get_offset(stream) == stream->region_end);
}

/* dlog_stream_skip is allowed only between two zlib streams, in a region that is not known to be corrupt. */
static inline bool dlog_stream_can_skip(const struct dlog_stream *stream)
{
    return stream->method == DLOG_ZLIB && !stream->ended && !stream->codec.in_stream &&
           stream->max_content_size == UINT64_MAX;
}

static inline size_t dlog_stream_get_unread_size(const struct dlog_stream *stream)
{
    return stream->window_end - stream->window_start;
}

/* Returns the next `size` bytes without consuming them, or null if fewer remain. They are 8-byte aligned if
 * every size consumed before was a multiple of 8. */
static inline void *dlog_stream_peek(struct dlog_stream *stream, size_t size)
{
    return dlog_stream_get_unread_size(stream) >= size || dlog_stream_fill(stream, size)
               ? stream->window + stream->window_start
               : NULL;
}

/* Like dlog_stream_peek, but consumes the bytes. */
static inline void *dlog_stream_read(struct dlog_stream *stream, size_t size)
{
    void *bytes = dlog_stream_peek(stream, size);
    stream->window_start += bytes ? size : 0;
    return bytes;
}

#endif
