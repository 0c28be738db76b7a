/* Assigns a rank to each process of a log, and determines which ranks are missing from it. */
#ifndef DARSHAN_UTIL_COLLECT_ASSIGN_RANKS_H
#define DARSHAN_UTIL_COLLECT_ASSIGN_RANKS_H

#include "darshan-log/format/job.h"
#include "darshan-util/collect/group.h"
#include "darshan-util/include/darshan-reader.h"

/* Sets `rank` in each file of `group`, and `nprocs` and the missing-rank metadata in `job`. `log` is the log
 * that the group is being added to, or NULL. Returns false if allocation fails. */
bool collect_assign_ranks(struct dlog_job *job, struct collect_group group, struct dlog_reader *log);

#endif
