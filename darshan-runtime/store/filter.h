/* Decides which file names are excluded from recording. */
#ifndef DARSHAN_RUNTIME_STORE_FILTER_H
#define DARSHAN_RUNTIME_STORE_FILTER_H

#include "darshan-runtime/store/record-table.h"

bool drt_is_name_excluded(enum dlog_region region, struct drt_name name);
/* Returns whether `name`, a path in a system directory such as /dev/stdout, may be a link to one of the job's
 * files. The caller then decides by the path that the kernel reports for the open descriptor. */
bool drt_may_alias_job_file(enum dlog_region region, struct drt_name name);

#endif
