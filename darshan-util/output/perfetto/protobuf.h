/* An encoder for the Protocol Buffers wire format. It writes forwards into a buffer that the caller has
 * reserved, and each function returns the end of what it wrote. */
#ifndef DARSHAN_UTIL_OUTPUT_PERFETTO_PROTOBUF_H
#define DARSHAN_UTIL_OUTPUT_PERFETTO_PROTOBUF_H

#include <stdint.h>
#include <string.h>

enum protobuf_wire_type { PROTOBUF_VARINT = 0, PROTOBUF_FIXED64 = 1, PROTOBUF_LENGTH_DELIMITED = 2 };

static inline char *encode_varint(char *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (char)(value | 0x80);
    *out++ = (char)value;
    return out;
}

static inline char *encode_varint_field(char *out, int field, uint64_t value)
{
    return encode_varint(encode_varint(out, field << 3 | PROTOBUF_VARINT), value);
}

static inline char *encode_fixed64_field(char *out, int field, uint64_t value)
{
    return mempcpy(encode_varint(out, field << 3 | PROTOBUF_FIXED64), &value, sizeof value);
}

/* Begins a nested message or a string, and reserves one byte for its length. Returns the start of its
 * content. */
static inline char *begin_message(char *out, int field)
{
    return encode_varint(out, field << 3 | PROTOBUF_LENGTH_DELIMITED) + 1;
}

/* Stores the length of the content from `content` to `end`, and moves the content if that takes several
 * bytes. */
static inline char *end_message(char *content, char *end)
{
    size_t size = end - content, extra_length_bytes = (63 - __builtin_clzll(size | 1)) / 7;
    if (extra_length_bytes)
        memmove(content + extra_length_bytes, content, size);
    encode_varint(content - 1, size);
    return end + extra_length_bytes;
}

#endif
