/* Read-only access to the state files of the calling user. */
#ifndef DARSHAN_UTIL_COLLECT_MAPPING_H
#define DARSHAN_UTIL_COLLECT_MAPPING_H

#include "darshan-log/config/identity.h"
#include "darshan-log/state-file/read.h"
#include "darshan-util/collect/group.h"

struct collect_mapping {
    struct dlog_state_file_view view;
    struct dlog_bytes file; /* the entire file, of which `view` can be one member */
    int error;              /* an errno value if the file is the user's but cannot be read, and else 0 */
    bool is_live;           /* the file's process is still running */
};

/* `view.header` is NULL if the file cannot be mapped, belongs to another user, or is writable by group or
 * others. The last two checks prevent other users from adding data to a log. */
struct collect_mapping collect_map_file(const char *path);
/* Like collect_map_file, but the view is that of `file`, which can be a member of a part. */
struct collect_mapping collect_map_state_file(const struct collect_file *file);
void collect_unmap_state_file(struct collect_mapping mapping);

/* Copies `file` to `directory`, with the given job identity and log path. If the process recorded no
 * termination, the copy has the one in `file->header`. Returns false on failure. */
bool collect_copy_state_file(const struct collect_file *file, const struct dlog_job_identity *identity,
                             const char *log_path, const char *directory);

#endif
