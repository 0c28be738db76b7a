/* Computes the totals of each layer that depend on whole files: file counts, wall-clock time, exclusive time
 * and the most common access sizes. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_LAYER_TOTALS_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_LAYER_TOTALS_H

#include "darshan-util/analysis/model/context.h"

/* Must run after compute_file_totals. */
void compute_layer_totals(struct analysis_context *context);

#endif
