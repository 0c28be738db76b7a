/* Computes the wall-clock I/O time of the whole job from the times of its ranks. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_IO_TIME_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_IO_TIME_H

#include "darshan-util/analysis/model/context.h"

/* Sets `io_seconds` and `concurrency`, and estimates `run_seconds` if the log does not have it. Must run
 * after all records were added, and before any wall-time accumulator is used. */
void compute_job_io_time(struct analysis_context *context);

#endif
