#include "darshan-util/reader/speculative-chunk.h"

#include <stdlib.h>
#include <string.h>

/* The first header byte (CMF) for deflate with a 32 KiB window, and the preset-dictionary bit of the second.
 */
enum { ZLIB_CMF = 0x78, ZLIB_FDICT = 0x20 };
enum { MAX_CANDIDATE_COUNT = 256 };

/* Returns the first possible zlib header in [start, end), or null. RFC 1950 requires its two bytes, read as a
 * big-endian number, to be a multiple of 31. */
static const char *find_zlib_header(const char *start, const char *end)
{
    for (; start + 1 < end && (start = memchr(start, ZLIB_CMF, end - 1 - start)); start++)
        if ((ZLIB_CMF << 8 | (uint8_t)start[1]) % 31 == 0 && !(start[1] & ZLIB_FDICT))
            return start;
    return NULL;
}

static void decode_chunk(void *context)
{
    struct dlog_speculative_chunk *chunk = context;
    struct dlog_codec *codec = &chunk->codec;
    size_t input_size = chunk->read_end - chunk->search_start;
    const char *input =
        dlog_source_get_bytes(chunk->source, chunk->search_start, input_size, chunk->input_buffer);
    if (!input)
        return;
    const char *candidate = input, *search_end = input + (chunk->search_end - chunk->search_start);
    /* The second byte of a header may lie just after the search range. */
    const char *header_end = search_end + (chunk->search_end < chunk->read_end);
    codec->output = chunk->content;
    codec->output_size = DLOG_CHUNK_MAX_CONTENT_SIZE;
    for (int candidate_count = 0;; candidate++) {
        if (++candidate_count > MAX_CANDIDATE_COUNT || !(candidate = find_zlib_header(candidate, header_end)))
            return;
        codec->input = candidate;
        codec->input_size = input + input_size - candidate;
        if (dlog_codec_inflate_complete_stream(codec))
            break;
    }
    while (codec->input < search_end && dlog_codec_inflate_complete_stream(codec))
        continue;
    chunk->decoded_start = chunk->search_start + (candidate - input);
    chunk->decoded_end = chunk->search_start + (codec->input - input);
    chunk->content_size = codec->output - chunk->content;
}

void dlog_speculative_chunk_start(struct dlog_speculative_chunk *chunk)
{
    chunk->decoded_start = chunk->decoded_end = chunk->content_size = 0;
    chunk->input_buffer = chunk->input_buffer ?: malloc(DLOG_CHUNK_MAX_STORED_SIZE);
    chunk->content = chunk->content ?: malloc(DLOG_CHUNK_MAX_CONTENT_SIZE);
    if (chunk->input_buffer && chunk->content)
        dlog_task_start(&chunk->task, decode_chunk, chunk);
}

void dlog_speculative_chunk_free(struct dlog_speculative_chunk *chunk)
{
    dlog_task_free(&chunk->task);
    dlog_codec_free(&chunk->codec);
    free(chunk->input_buffer);
    free(chunk->content);
}
