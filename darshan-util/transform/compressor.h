/* A compressor for dlog_writer that uses threads, libdeflate and bzip2, which the runtime cannot use. */
#ifndef DARSHAN_UTIL_TRANSFORM_COMPRESSOR_H
#define DARSHAN_UTIL_TRANSFORM_COMPRESSOR_H

#include "darshan-log/build/writer.h"

/* Returns a compressor to assign to `writer->compressor`, or null if allocation fails. It serves one writer
 * at a time, and uses the `method` of that writer's header. */
struct dlog_compressor *dlog_compressor_create(void);
/* Call this after the writer is published or discarded. `compressor` may be null. */
void dlog_compressor_destroy(struct dlog_compressor *compressor);

#endif
