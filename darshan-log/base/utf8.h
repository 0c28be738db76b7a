/* UTF-8 validation and escaping, independent of the process's locale. */
#ifndef DARSHAN_LOG_BASE_UTF8_H
#define DARSHAN_LOG_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>

static inline bool dlog_is_utf8_continuation(unsigned char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Returns the length of the well-formed UTF-8 sequence at the start of the `size` bytes at `bytes`, or 0 if
 * there is none. `size` is at least 1. */
size_t dlog_get_utf8_length(const unsigned char *bytes, size_t size);

/* Copies `length` bytes of `text` to `output` as valid, NUL-terminated UTF-8. A byte becomes \xHH if it is
 * NUL, is not part of a well-formed sequence, or is a space or control byte listed in `escaped_bytes`. The
 * copy is truncated at a character boundary to fit `output_size`. Returns its length. */
size_t dlog_copy_as_valid_utf8(char *output, size_t output_size, const char *text, size_t length,
                               const char *escaped_bytes);

#endif
