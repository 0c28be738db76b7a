/* Accumulates the trailer's META records, which count the calls that the POSIX module has no counters for. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_META_OPERATIONS_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_META_OPERATIONS_H

#include "darshan-util/analysis/model/context.h"

/* Returns a name such as "unlink" or "failed_open". `index` is less than ANALYSIS_META_OPERATIONS. */
const char *get_meta_operation_name(int index);

/* `region` is DLOG_META. */
void add_meta_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words);

#endif
