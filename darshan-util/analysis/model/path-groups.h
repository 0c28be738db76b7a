/* Groups the files by directory and by file system, and computes the totals of each group. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_PATH_GROUPS_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_PATH_GROUPS_H

#include "darshan-util/analysis/model/context.h"

/* Must run after compute_file_totals. Standard streams and DAOS objects belong to no group. */
void build_path_groups(struct analysis_context *context);

#endif
