/* Creates the log of a group of state files, or atomically replaces it with one that includes them. */
#ifndef DARSHAN_UTIL_COLLECT_PUBLISH_H
#define DARSHAN_UTIL_COLLECT_PUBLISH_H

#include "darshan-log/state-file/disk-layout.h"
#include "darshan-util/collect/collect.h"
#include "darshan-util/collect/group.h"

/* Adds the non-empty `group` to its job's log, which is searched among the numbered variants of the first
 * file's log path and created if there is none. Stores the log's path in `log_path`. Returns 0 or an errno
 * value. */
int collect_publish_group(const struct collect_options *options, struct collect_group group,
                          char log_path[PATH_MAX]);

/* Adds the supervisor's exit status to the log, unless the log has a termination already. */
void collect_add_termination(const struct collect_options *options, const char *log_path,
                             const struct dlog_state_file *supervisor_header);

/* If the log is that of an MPI world, copies it to the outer job's logs. */
void collect_copy_mpi_log(const char *log_path, const struct collect_outer_job *outer_job);

#endif
