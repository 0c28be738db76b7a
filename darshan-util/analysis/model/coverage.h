/* Detects the reasons why a log does not cover all of its job's I/O, and adds a warning for each. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_COVERAGE_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_COVERAGE_H

#include "darshan-util/analysis/model/context.h"

/* Must run after the last read from the log, so that it can report corrupt regions, and after
 * compute_file_totals. */
void add_coverage_warnings(struct analysis_context *context);

#endif
