/* libdeflate is two to ten times faster than zlib, but decodes only a complete stream into a buffer that
 * holds all of its content. zlib decodes the other streams: those that exceed the buffers (upstream's
 * converters write each region as one stream), and the intact part of a truncated one. */
#include "darshan-util/reader/codec.h"
#include "darshan-log/base/macros.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { ZLIB_LEVEL = 1, BZIP2_LEVEL = 9 };

static void advance_buffers(struct dlog_codec *codec, size_t remaining_input, size_t remaining_output)
{
    codec->input += codec->input_size - remaining_input;
    codec->output += codec->output_size - remaining_output;
    codec->input_size = remaining_input;
    codec->output_size = remaining_output;
}

bool dlog_codec_inflate_complete_stream(struct dlog_codec *codec)
{
    size_t consumed, produced;
    if (!(codec->decompressor = codec->decompressor ?: libdeflate_alloc_decompressor()) ||
        libdeflate_zlib_decompress_ex(codec->decompressor, codec->input, codec->input_size, codec->output,
                                      codec->output_size, &consumed, &produced) != LIBDEFLATE_SUCCESS)
        return false;
    advance_buffers(codec, codec->input_size - consumed, codec->output_size - produced);
    return true;
}

static size_t encode_zlib(struct dlog_codec *codec)
{
    if (!(codec->compressor = codec->compressor ?: libdeflate_alloc_compressor(ZLIB_LEVEL)))
        return 0;
    return libdeflate_zlib_compress(codec->compressor, codec->input, codec->input_size, codec->output,
                                    codec->output_size);
}

static enum dlog_decode_result decode_zlib(struct dlog_codec *codec)
{
    if (!codec->in_stream && dlog_codec_inflate_complete_stream(codec))
        return DLOG_DECODE_STREAM_END;
    z_stream *stream = codec->zlib_stream;
    if (!stream && (stream = calloc(1, sizeof *stream)) && inflateInit(stream) == Z_OK)
        codec->zlib_stream = stream;
    if (!codec->zlib_stream) {
        free(stream);
        return DLOG_DECODE_OUT_OF_MEMORY;
    }
    if (!codec->in_stream) {
        inflateReset(stream);
        inflateValidate(stream, false);
        codec->adler32 = 1;
    }
    stream->next_in = (Bytef *)codec->input;
    stream->avail_in = codec->input_size;
    stream->next_out = (Bytef *)codec->output;
    stream->avail_out = codec->output_size;
    int result = inflate(stream, Z_NO_FLUSH);
    /* zlib's Adler-32 would take a fifth of the decoding time, so libdeflate computes it. The last four bytes
     * of the stream hold the expected value. */
    codec->adler32 =
        libdeflate_adler32(codec->adler32, codec->output, codec->output_size - stream->avail_out);
    size_t consumed = codec->input_size - stream->avail_in;
    for (size_t i = consumed < 4 ? 0 : consumed - 4; i < consumed; i++)
        codec->last_input_word = codec->last_input_word << 8 | (uint8_t)codec->input[i];
    advance_buffers(codec, stream->avail_in, stream->avail_out);
    if (result == Z_STREAM_END)
        return codec->adler32 == codec->last_input_word ? DLOG_DECODE_STREAM_END : DLOG_DECODE_CORRUPT;
    if (result == Z_OK || result == Z_BUF_ERROR)
        return DLOG_DECODE_INCOMPLETE;
    return result == Z_MEM_ERROR ? DLOG_DECODE_OUT_OF_MEMORY : DLOG_DECODE_CORRUPT;
}

static void free_zlib(struct dlog_codec *codec)
{
    libdeflate_free_decompressor(codec->decompressor);
    libdeflate_free_compressor(codec->compressor);
    inflateEnd(codec->zlib_stream);
    free(codec->zlib_stream);
}

static enum dlog_decode_result copy_uncompressed(struct dlog_codec *codec)
{
    size_t size = MIN(codec->input_size, codec->output_size);
    memcpy(codec->output, codec->input, size);
    advance_buffers(codec, codec->input_size - size, codec->output_size - size);
    return DLOG_DECODE_STREAM_END;
}

#ifdef HAVE_BZIP2
#include <bzlib.h>

static enum dlog_decode_result decode_bzip2(struct dlog_codec *codec)
{
    if (!codec->bzip2_stream && !(codec->bzip2_stream = calloc(1, sizeof(bz_stream))))
        return DLOG_DECODE_OUT_OF_MEMORY;
    bz_stream *stream = codec->bzip2_stream;
    if (!codec->in_stream) {
        BZ2_bzDecompressEnd(stream);
        if (BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
            return DLOG_DECODE_OUT_OF_MEMORY;
    }
    stream->next_in = (char *)codec->input;
    stream->avail_in = codec->input_size;
    stream->next_out = codec->output;
    stream->avail_out = codec->output_size;
    int result = BZ2_bzDecompress(stream);
    advance_buffers(codec, stream->avail_in, stream->avail_out);
    return result == BZ_OK           ? DLOG_DECODE_INCOMPLETE
           : result == BZ_STREAM_END ? DLOG_DECODE_STREAM_END
           : result == BZ_MEM_ERROR  ? DLOG_DECODE_OUT_OF_MEMORY
                                     : DLOG_DECODE_CORRUPT;
}

static size_t encode_bzip2(struct dlog_codec *codec)
{
    unsigned size = codec->output_size;
    int result = BZ2_bzBuffToBuffCompress(codec->output, &size, (char *)codec->input, codec->input_size,
                                          BZIP2_LEVEL, 0, 0);
    return result == BZ_OK ? size : 0;
}

static void free_bzip2(struct dlog_codec *codec)
{
    BZ2_bzDecompressEnd(codec->bzip2_stream);
    free(codec->bzip2_stream);
}
#endif

static const struct {
    enum dlog_decode_result (*decode)(struct dlog_codec *);
    size_t (*encode)(struct dlog_codec *); /* returns the size of the stream, or 0 if allocation fails */
    void (*free)(struct dlog_codec *);
} methods[] = {
    [DLOG_ZLIB] = {decode_zlib, encode_zlib, free_zlib},
#ifdef HAVE_BZIP2
    [DLOG_BZIP2] = {decode_bzip2, encode_bzip2, free_bzip2},
#endif
    [DLOG_UNCOMPRESSED] = {copy_uncompressed},
};

bool dlog_codec_supports_method(enum dlog_method method)
{
    return method <= DLOG_UNCOMPRESSED && methods[method].decode;
}

enum dlog_decode_result dlog_codec_decode(struct dlog_codec *codec, enum dlog_method method)
{
    enum dlog_decode_result result = methods[method].decode(codec);
    codec->in_stream = result == DLOG_DECODE_INCOMPLETE;
    return result;
}

bool dlog_codec_encode(struct dlog_codec *codec, enum dlog_method method)
{
    size_t size = methods[method].encode(codec);
    advance_buffers(codec, 0, codec->output_size - size);
    return size != 0;
}

void dlog_codec_free(struct dlog_codec *codec)
{
    for (int method = 0; method <= DLOG_UNCOMPRESSED; method++)
        if (methods[method].free)
            methods[method].free(codec);
}
