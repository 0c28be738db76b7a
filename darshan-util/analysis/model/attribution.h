/* Accumulates the trailer's LAYER and LEVELS records, which attribute lower-layer I/O to the library calls
 * that caused it. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_ATTRIBUTION_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_ATTRIBUTION_H

#include "darshan-util/analysis/model/normalize.h"

/* `region` is the attribution region of a layer. */
void add_attribution_record(struct analysis_context *context, enum dlog_region region,
                            const dlog_word *words);

/* `region` is DLOG_LEVELS. */
void add_levels_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words);

/* Adds a POSIX record to `attribution->layers[DLOG_IO_POSIX]`. */
void add_posix_attribution(struct analysis_context *context, struct analysis_attribution *attribution,
                           const struct normalized_record *record);

#endif
