/* Builds the result arrays of an analysis from the context's maps, sorted by I/O time, descending. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_SORT_LISTS_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_SORT_LISTS_H

#include "darshan-util/analysis/model/context.h"

void build_sorted_lists(struct analysis_context *context);

#endif
