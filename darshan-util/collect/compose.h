/* Builds the job region and the records of a log from a group of state files. */
#ifndef DARSHAN_UTIL_COLLECT_COMPOSE_H
#define DARSHAN_UTIL_COLLECT_COMPOSE_H

#include "darshan-log/build/builder.h"
#include "darshan-util/collect/group.h"
#include "darshan-util/include/darshan-reader.h"

#include <sys/types.h>

/* Fills the zeroed `builder` with the job that `group` and the existing `log` form together, and with the
 * records of the state files that are not in `log` yet. `log` is NULL for a new log. Returns the number of
 * those state files, or a negative errno value, which is -ENOENT if a new log would have no state file. */
ssize_t collect_compose_log(struct dlog_builder *builder, struct collect_group group,
                            struct dlog_reader *log);

#endif
