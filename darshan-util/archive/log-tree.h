/* Creates a site's ROOT/YEAR/MONTH/DAY log directories, and repairs their owners and modes. All belong to the
 * owner of ROOT, because the owner of a sticky directory can delete any file in it. */
#ifndef DARSHAN_UTIL_ARCHIVE_LOG_TREE_H
#define DARSHAN_UTIL_ARCHIVE_LOG_TREE_H

#include "darshan-util/support/error.h"

#include <sys/types.h>

#define ARCHIVE_NO_GROUP ((gid_t)-1)

struct archive_log_tree_options {
    const char *root;
    int first_year, last_year;
    /* The group that may read new logs. With ARCHIVE_NO_GROUP, a day directory that already has such a group
     * keeps it, and all later days get it too. */
    gid_t reader_group;
};

struct archive_log_tree_stats {
    int created_count, repaired_count;
};

/* Creates `root` too if it does not exist, subject to the umask. Refuses a root that belongs to another user,
 * unless the caller is root, or one in which other users could replace directories. */
bool archive_create_log_tree(const struct archive_log_tree_options *options,
                             struct archive_log_tree_stats *stats,
                             const struct dlog_message_handler *warnings, struct dlog_error *error);

#endif
