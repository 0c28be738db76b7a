/* Reads the header of a log of any supported format, which gives the positions of the regions. */
#ifndef DARSHAN_UTIL_READER_LOG_HEADER_H
#define DARSHAN_UTIL_READER_LOG_HEADER_H

#include "darshan-util/include/darshan-reader.h"

/* Returns false, after appending an error, if no part of the log can be read. */
bool dlog_reader_read_header(struct dlog_reader *log);

/* Returns whether the log was written by a host of the opposite byte order. */
bool dlog_reader_is_byte_swapped(const struct dlog_reader *log);
/* Returns whether the format is older than 3.41. Those formats store the job's times in whole seconds. */
bool dlog_reader_has_old_format(const struct dlog_reader *log);

#endif
