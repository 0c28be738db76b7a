/* Adds the trailer's PROCESS records to the list of processes and to the lifetimes of the ranks. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_PROCESS_RECORDS_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_PROCESS_RECORDS_H

#include "darshan-util/analysis/model/context.h"

/* `region` is DLOG_PROCESS. */
void add_process_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words);

#endif
