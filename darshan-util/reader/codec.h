/* One interface to the three compression methods of a log: zlib, bzip2 and none. */
#ifndef DARSHAN_UTIL_READER_CODEC_H
#define DARSHAN_UTIL_READER_CODEC_H

#include "darshan-log/format.h"

#include <stdbool.h>
#include <stddef.h>

/* A zero-initialized codec is ready for use, and can process one compressed stream after another. */
struct dlog_codec {
    const char *input;
    char *output;
    size_t input_size, output_size; /* bytes remaining in each buffer; less than 4 GiB */
    bool in_stream;                 /* a stream is partly decoded; clear this to start a new one */
    uint32_t adler32;               /* checksum of the content decoded from the current zlib stream */
    uint32_t last_input_word;       /* the last four bytes that zlib consumed, read as big-endian */
    struct libdeflate_decompressor *decompressor;
    struct libdeflate_compressor *compressor;
    void *zlib_stream, *bzip2_stream;
};

enum dlog_decode_result {
    DLOG_DECODE_INCOMPLETE,
    DLOG_DECODE_STREAM_END,
    DLOG_DECODE_CORRUPT,
    DLOG_DECODE_OUT_OF_MEMORY,
};

/* Returns false for an unknown method, and for bzip2 in a build without it. */
bool dlog_codec_supports_method(enum dlog_method method);
/* Decodes until `input` is consumed, `output` is full or the stream ends, and advances both. */
enum dlog_decode_result dlog_codec_decode(struct dlog_codec *codec, enum dlog_method method);
/* Decodes one zlib stream if it is valid, lies entirely in `input` and fits in `output`. Otherwise returns
 * false and advances neither. */
bool dlog_codec_inflate_complete_stream(struct dlog_codec *codec);
/* Compresses all of `input` into one zlib or bzip2 stream, and advances `output`. `output_size` must be at
 * least 9/8 of `input_size` plus 1 KiB. Returns false if allocation fails. */
bool dlog_codec_encode(struct dlog_codec *codec, enum dlog_method method);
void dlog_codec_free(struct dlog_codec *codec);

#endif
