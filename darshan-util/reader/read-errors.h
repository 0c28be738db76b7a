/* Accumulates the errors that dlog_reader_error returns. An error ends one region; the others stay readable.
 */
#ifndef DARSHAN_UTIL_READER_READ_ERRORS_H
#define DARSHAN_UTIL_READER_READ_ERRORS_H

#include "darshan-util/include/darshan-reader.h"

#include <stdarg.h>

/* Appends a message to the reader's error text, unless that is nearly full. */
void dlog_reader_append_error(struct dlog_reader *log, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Appends "REGION_NAME region: MESSAGE" if this is the first error in `region`. */
void dlog_reader_set_region_error(struct dlog_reader *log, int region, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void dlog_reader_set_region_error_v(struct dlog_reader *log, int region, const char *format,
                                    va_list arguments) __attribute__((format(printf, 3, 0)));

/* Returns whether `region` extends past the end of the file, or has had an error so far. */
bool dlog_reader_has_region_error(const struct dlog_reader *log, enum dlog_region region);

#endif
