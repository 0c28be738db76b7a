/* Accumulates the records of one file at one layer. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_FILE_LAYER_STATS_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_FILE_LAYER_STATS_H

#include "darshan-util/analysis/model/normalize.h"

void add_record_to_layer_stats(struct analysis_context *context, struct analysis_layer_stats *stats,
                               const struct normalized_record *record);

#endif
