#include "darshan-log/base/deflate.h"
#include "darshan-log/base/sys.h"

/* Parameters of deflateInit2 and deflateTune. Records are mostly long matches with an earlier record. Hashing
 * only the start of each match, with a hash chain of 8, is nearly three times as fast as zlib's default for
 * 10% more output. Other content gains nothing from a chain longer than 2. */
enum {
    COMPRESSION_LEVEL = 1,
    WINDOW_BITS = 15,
    MEMORY_LEVEL = 7,
    SMALL_INPUT_BIT_REDUCTION = 4,
    ARENA_SIZE = 1 << 20,
    OUTPUT_CHUNK_SIZE = 1 << 14
};
enum { GOOD_LENGTH = 4, MAX_INSERT_LENGTH = 3, NICE_LENGTH = 258, MAX_CHAIN_FOR_RECORDS = 8, MAX_CHAIN = 2 };

/* A reader can decompress and verify a stream of this size in one call, and corruption loses at most one
 * stream. It is also about the largest input for which zlib does not slide its window. */
enum { MAX_STREAM_INPUT = 65000 };

static void *allocate_from_arena(void *opaque, unsigned item_count, unsigned size)
{
    struct dlog_deflater *deflater = opaque;
    size_t start = deflater->arena_used, end = start + (((size_t)item_count * size + 63) & ~(size_t)63);
    if (end > ARENA_SIZE)
        return NULL;
    deflater->arena_used = end;
    return deflater->arena + start;
}

static void ignore_free(void *opaque, void *address)
{
    (void)opaque, (void)address;
}

static bool initialize_stream(struct dlog_deflater *deflater)
{
    deflater->stream = (z_stream){.zalloc = allocate_from_arena, .zfree = ignore_free, .opaque = deflater};
    deflater->arena = dlog_allocate_pages(ARENA_SIZE);
    int bit_reduction = deflater->is_small_input ? SMALL_INPUT_BIT_REDUCTION : 0;
    return deflater->arena &&
           deflateInit2(&deflater->stream, COMPRESSION_LEVEL, Z_DEFLATED, WINDOW_BITS - bit_reduction,
                        MEMORY_LEVEL - bit_reduction, Z_DEFAULT_STRATEGY) == Z_OK;
}

static void run_deflate(struct dlog_deflater *deflater, int flush)
{
    z_stream *stream = &deflater->stream;
    deflateTune(stream, GOOD_LENGTH, MAX_INSERT_LENGTH, NICE_LENGTH,
                deflater->has_records ? MAX_CHAIN_FOR_RECORDS : MAX_CHAIN);
    while ((stream->next_out = dlog_buffer_extend(&deflater->output, OUTPUT_CHUNK_SIZE))) {
        stream->avail_out = OUTPUT_CHUNK_SIZE;
        deflate(stream, flush);
        deflater->output.size -= stream->avail_out;
        if (stream->avail_out)
            break;
    }
}

void dlog_deflater_write(struct dlog_deflater *deflater, const void *data, size_t size)
{
    if (size && !deflater->arena && !initialize_stream(deflater))
        deflater->output.failed = true;
    for (size_t offset = 0; offset < size && !deflater->output.failed;) {
        size_t stream_capacity = MAX_STREAM_INPUT - deflater->stream.total_in,
               chunk_size = size - offset < stream_capacity ? size - offset : stream_capacity;
        deflater->stream.next_in = (Bytef *)data + offset;
        deflater->stream.avail_in = chunk_size;
        offset += chunk_size;
        if (chunk_size < stream_capacity)
            run_deflate(deflater, Z_NO_FLUSH);
        else
            dlog_deflater_finish(deflater);
    }
}

void dlog_deflater_finish(struct dlog_deflater *deflater)
{
    if (!deflater->stream.total_in && !deflater->stream.avail_in)
        return;
    run_deflate(deflater, Z_FINISH);
    deflateReset(&deflater->stream);
}

void dlog_deflater_free(struct dlog_deflater *deflater)
{
    if (deflater->arena)
        munmap(deflater->arena, ARENA_SIZE);
    dlog_buffer_free(&deflater->output);
    *deflater = (struct dlog_deflater){0};
}
