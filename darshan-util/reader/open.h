/* Internal functions that open a log, for the tools. darshan-reader.h declares the public ones. */
#ifndef DARSHAN_UTIL_READER_OPEN_H
#define DARSHAN_UTIL_READER_OPEN_H

#include "darshan-util/include/darshan-reader.h"

/* Like dlog_reader_open, but the reader may start threads. A null `path` means standard input. */
struct dlog_reader *dlog_reader_open_threaded(const char *path, char error[DLOG_ERROR_SIZE]);

/* Like dlog_reader_open_fd, but reads only the header and the job region, so that the time does not depend on
 * the size of the log. Only the job and its metadata may be queried. Returns null on any error. */
struct dlog_reader *dlog_reader_open_job(int fd);

#endif
