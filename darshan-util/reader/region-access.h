/* Access to the regions of an open log, as decompressed streams or as stored bytes. */
#ifndef DARSHAN_UTIL_READER_REGION_ACCESS_H
#define DARSHAN_UTIL_READER_REGION_ACCESS_H

#include "darshan-util/include/darshan-reader.h"

struct dlog_stream;

static inline bool dlog_reader_has_region(const struct dlog_reader *log, enum dlog_region region)
{
    return dlog_reader_region(log, region)->stored_size != 0;
}

/* Returns whether the log has an EXACT or a PATTERN section. */
static inline bool dlog_reader_has_trailer_trace(const struct dlog_reader *log)
{
    return dlog_reader_has_region(log, DLOG_EXACT) || dlog_reader_has_region(log, DLOG_PATTERN);
}

/* Returns whether the file ends before `region` does. */
bool dlog_reader_is_region_truncated(const struct dlog_reader *log, int region);

/* Points `stream` at the start of `region`. */
void dlog_reader_begin_region(struct dlog_reader *log, struct dlog_stream *stream, int region);
/* Reports the error of a stream that has ended, or else any partial record at its end. `expected_more` means
 * that the last record was incomplete even if no unread bytes remain. */
void dlog_reader_check_region_end(struct dlog_reader *log, const struct dlog_stream *stream, int region,
                                  bool expected_more);

/* Starts to decompress a large region that will be selected soon. Does nothing if the reader may not start
 * threads. */
void dlog_reader_prefetch(struct dlog_reader *log, enum dlog_region region);

/* Returns the position of the compressed bytes of `region` in the file. */
struct dlog_extent dlog_reader_get_extent(const struct dlog_reader *log, enum dlog_region region);
/* Passes the bytes of the file in `extent` to `sink`, in chunks. Returns 0 or an errno value. */
int dlog_reader_copy_extent(const struct dlog_reader *log, struct dlog_extent extent,
                            void (*sink)(void *context, const void *data, size_t size), void *context);

#endif
