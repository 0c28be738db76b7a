/* Adds a few records to a log of any size. Only the records that merge with a new one are held in memory. A
 * region without such records is copied without being decompressed. */
#ifndef DARSHAN_UTIL_TRANSFORM_REWRITE_H
#define DARSHAN_UTIL_TRANSFORM_REWRITE_H

#include "darshan-log/build/builder.h"
#include "darshan-util/include/darshan-reader.h"

/* Returns whether `log` is intact and has the compression method, byte order and module versions that this
 * release writes. */
bool dlog_can_rewrite_log(const struct dlog_reader *log);

/* Writes `log` with the job of `builder` and with the records of `builder` added. Trailer sections of later
 * releases are kept. With `reduce_shared`, the records of a file that all ranks used become one shared
 * record. The caller opens and publishes `writer`; a failure is stored in `writer->error`. */
void dlog_rewrite_log(struct dlog_reader *log, struct dlog_builder *builder, bool reduce_shared,
                      struct dlog_writer *writer);

#endif
