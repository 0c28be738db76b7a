/* Maps the file names of a log to paths that cannot leave the replay directory. A replay never creates links,
 * so it is sufficient that a path is relative and has no ".." component. */
#ifndef DARSHAN_UTIL_REPLAY_PATHS_H
#define DARSHAN_UTIL_REPLAY_PATHS_H

#include "darshan-util/replay/plan.h"

/* Stores in `*file` the file that represents a record, and adds it and its parent directories to the plan if
 * they are new. A standard stream and record ID 0 give REPLAY_NO_FILE. If `name` is null or too long, the
 * path is derived from `record_id`. Returns false if allocation fails. */
bool replay_find_or_add_file(struct replay_plan *plan, const char *name, uint64_t record_id, bool uses_mpiio,
                             uint32_t *file);

/* A job can use one name for a directory and, at another time, for a regular file. Appends "%file" to the
 * path of each such regular file. Returns false if allocation fails. */
bool replay_resolve_path_conflicts(struct replay_plan *plan);

#endif
