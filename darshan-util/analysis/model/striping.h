/* Sets the stripe count and the stripe size of files from their Lustre records. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_STRIPING_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_STRIPING_H

#include "darshan-util/analysis/model/context.h"

/* `region` is DLOG_LUSTRE. The record is ignored if no layer has a record of the file. */
void add_lustre_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words);

#endif
