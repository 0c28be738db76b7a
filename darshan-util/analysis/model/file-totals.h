/* Computes the kind, bytes and wall-clock time of each file, and the job's totals over all files. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_FILE_TOTALS_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_FILE_TOTALS_H

#include "darshan-util/analysis/model/context.h"

/* Must run after compute_job_io_time. */
void compute_file_totals(struct analysis_context *context);

#endif
