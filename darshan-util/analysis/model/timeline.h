/* Builds the heat maps, and the timeline of bytes transferred. The source is the log's HEATMAP records, or
 * else its DXT trace, or else an estimate from the timestamps in the counter records. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_TIMELINE_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_TIMELINE_H

#include "darshan-util/analysis/model/context.h"

/* Must run before the counter records are added. Without it, the analysis has an empty timeline. */
void init_timeline(struct analysis_context *context);

/* Does nothing unless init_timeline decided that an estimate is needed. Times are seconds since the job
 * started. */
void add_to_estimated_timeline(struct analysis_context *context, enum dlog_direction direction, double start,
                               double end, int64_t bytes);

/* `region` is DLOG_HEATMAP. */
void add_heatmap_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words);

/* `region` is the DXT region of a layer. Reads the record's segments from the reader. */
void add_dxt_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words);

/* Chooses between the estimate and the sum of the heat maps. */
void finalize_timeline(struct analysis_context *context);

#endif
