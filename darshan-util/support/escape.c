#include "darshan-util/support/escape.h"

#include "darshan-log/base/utf8.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { CHUNK_SIZE = 1024, MAX_CONTINUATION_BYTES = 3 };

/* Tests whether all of eight bytes are in the range ' ' to '~'. */
static bool is_printable_word(const unsigned char *bytes)
{
    const uint64_t ones = 0x0101010101010101U;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return !(((word - ' ' * ones) | (word + ones) | word) & 0x80 * ones);
}

char *dlog_escape_text(char *out, const char *text, size_t length)
{
    const unsigned char *cursor = (const unsigned char *)text, *end = cursor + length;
    while (cursor < end) {
        if (end - cursor >= 8 && is_printable_word(cursor)) {
            out = mempcpy(out, cursor, 8);
            cursor += 8;
            continue;
        }
        if (*cursor >= ' ' && *cursor < 0x7F) {
            *out++ = (char)*cursor++;
            continue;
        }
        size_t sequence_length = dlog_get_utf8_length(cursor, end - cursor);
        /* C0 controls and DEL take one byte; C1 controls are C2 80 to C2 9F. */
        bool is_control =
            sequence_length == 1 || (sequence_length == 2 && cursor[0] == 0xC2 && cursor[1] < 0xA0);
        if (sequence_length && !is_control) {
            out = mempcpy(out, cursor, sequence_length);
            cursor += sequence_length;
        } else {
            out += sprintf(out, "\\x%02x", *cursor++);
        }
    }
    *out = '\0';
    return out;
}

/* Returns the length of a prefix of at most CHUNK_SIZE bytes that does not end inside a UTF-8 sequence. */
static size_t get_chunk_length(const char *text)
{
    size_t length = strnlen(text, CHUNK_SIZE);
    for (size_t backtrack_count = 0; length == CHUNK_SIZE && backtrack_count <= MAX_CONTINUATION_BYTES;
         backtrack_count++)
        if ((text[length - backtrack_count] & 0xC0) != 0x80)
            return length - backtrack_count;
    return length;
}

void dlog_write_escaped(const char *text, FILE *file)
{
    char escaped[4 * CHUNK_SIZE + 1];
    for (size_t length; (length = get_chunk_length(text)); text += length)
        fwrite(escaped, 1, dlog_escape_text(escaped, text, length) - escaped, file);
}
