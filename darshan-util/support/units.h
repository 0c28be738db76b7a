/* Human-readable formatting of sizes, durations, counts and percentages. Each `text` parameter is a buffer of
 * UNITS_BUFFER_SIZE bytes; the result is that buffer or a string constant. */
#ifndef DARSHAN_UTIL_SUPPORT_UNITS_H
#define DARSHAN_UTIL_SUPPORT_UNITS_H

#include <stdint.h>

enum { UNITS_BUFFER_SIZE = 40 };

const char *format_bytes(char *text, double bytes);      /* example: "1.50 MiB" */
const char *format_seconds(char *text, double seconds);  /* example: "12.3 ms" */
const char *format_count(char *text, int64_t count);     /* example: "65,536" */
const char *format_percent(char *text, double fraction); /* example: "4.2%" */

/* These macros use a temporary buffer, which is valid until the end of the enclosing block. */
#define FORMAT_BYTES(bytes) format_bytes((char[UNITS_BUFFER_SIZE]){0}, bytes)
#define FORMAT_SECONDS(seconds) format_seconds((char[UNITS_BUFFER_SIZE]){0}, seconds)
#define FORMAT_COUNT(count) format_count((char[UNITS_BUFFER_SIZE]){0}, count)
#define FORMAT_PERCENT(fraction) format_percent((char[UNITS_BUFFER_SIZE]){0}, fraction)

static inline const char *get_plural_suffix(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
