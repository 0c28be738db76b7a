/* Decompresses a region on worker threads while the calling thread processes the preceding content. */
#ifndef DARSHAN_UTIL_READER_READAHEAD_H
#define DARSHAN_UTIL_READER_READAHEAD_H

#include "darshan-util/reader/region-stream.h"

/* Takes ownership of `stream`, from which nothing may have been read, and zeroes it. Returns null, with
 * `stream` unchanged, if allocation fails. */
struct dlog_readahead *dlog_readahead_start(struct dlog_stream *stream);
/* Copies up to `size` bytes of content to `buffer`, and returns their count. At the end of the content it
 * returns 0 and copies the stream's error, which may be empty, to `error`. */
size_t dlog_readahead_read(struct dlog_readahead *readahead, char *buffer, size_t size,
                           char error[DLOG_STREAM_ERROR_SIZE]);
/* Joins the threads and frees `readahead`, which may be null. */
void dlog_readahead_stop(struct dlog_readahead *readahead);

#endif
