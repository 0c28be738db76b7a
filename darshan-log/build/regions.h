/* The loop that writes the regions of a log in the order that the format requires. */
#ifndef DARSHAN_LOG_BUILD_REGIONS_H
#define DARSHAN_LOG_BUILD_REGIONS_H

#include "darshan-log/build/writer.h"

/* Adds the content of `region` to `writer`, or nothing if the region is absent. Reports a failure by setting
 * `writer->error`. */
typedef void dlog_region_callback(void *context, enum dlog_region region, struct dlog_writer *writer);

/* Writes `job` to the open `writer`, then begins each region in turn and calls `write_region` for it. The
 * calls continue after an error, because every MPI rank must take the same steps. A rank that does not write
 * the log passes a null `writer`, and only the callback runs. */
void dlog_write_regions(struct dlog_writer *writer, const struct dlog_job *job,
                        dlog_region_callback *write_region, void *context);

#endif
