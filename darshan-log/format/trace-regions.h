/* Classifies the four regions that hold traces: DXT_POSIX, DXT_MPIIO, EXACT and PATTERN. */
#ifndef DARSHAN_LOG_FORMAT_TRACE_REGIONS_H
#define DARSHAN_LOG_FORMAT_TRACE_REGIONS_H

#include "darshan-log/format.h"

#include <stdbool.h>

/* Returns whether `region` is one of the two trace sections of the trailer. Their content is already
 * entropy-coded, so it is stored without deflate compression. */
static inline bool dlog_is_trailer_trace(enum dlog_region region)
{
    return region == DLOG_EXACT || region == DLOG_PATTERN;
}

/* Returns the bit of `region` in a mask of trace regions, or 0 if it holds no trace. A DXT region has the bit
 * of its module id. */
static inline uint64_t dlog_get_trace_bit(enum dlog_region region)
{
    return region == DLOG_DXT_POSIX || region == DLOG_DXT_MPIIO ? 1U << region
           : dlog_is_trailer_trace(region)                      ? 1U << (region - DLOG_EXACT)
                                                                : 0;
}

#endif
