#include "darshan-log/base/utf8.h"

#include <stdio.h>
#include <string.h>

size_t dlog_get_utf8_length(const unsigned char *bytes, size_t size)
{
    const unsigned char lead = bytes[0];
    if (lead < 0x80)
        return 1;
    size_t length = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
    if (!length || length > size)
        return 0;
    for (size_t i = 1; i < length; i++)
        if (!dlog_is_utf8_continuation(bytes[i]))
            return 0;
    bool overlong = (lead == 0xE0 && bytes[1] < 0xA0) || (lead == 0xF0 && bytes[1] < 0x90);
    bool out_of_range = (lead == 0xED && bytes[1] > 0x9F) || (lead == 0xF4 && bytes[1] > 0x8F);
    return overlong || out_of_range ? 0 : length;
}

size_t dlog_copy_as_valid_utf8(char *output, size_t output_size, const char *text, size_t length,
                               const char *escaped_bytes)
{
    enum { ESCAPE_LENGTH = 4 };
    size_t output_length = 0;
    for (size_t offset = 0; offset < length;) {
        const unsigned char *next = (const unsigned char *)text + offset;
        size_t valid_length =
            *next <= ' ' && strchr(escaped_bytes, *next) ? 0 : dlog_get_utf8_length(next, length - offset);
        if (output_length + (valid_length ?: ESCAPE_LENGTH) >= output_size)
            break;
        if (!valid_length) {
            output_length += snprintf(output + output_length, output_size - output_length, "\\x%02x", *next);
            offset++;
        }
        while (valid_length--)
            output[output_length++] = text[offset++];
    }
    output[output_length] = '\0';
    return output_length;
}
