/* A thread-safe cache of user names. A look-up can be a network request, so each uid is resolved only once.
 */
#ifndef DARSHAN_UTIL_ARCHIVE_INDEX_USER_NAMES_H
#define DARSHAN_UTIL_ARCHIVE_INDEX_USER_NAMES_H

#include "darshan-log/base/hash-map.h"

#include <pthread.h>

struct archive_user_names {
    pthread_mutex_t mutex;
    struct dlog_hash_map names_by_uid;
};

void archive_init_user_names(struct archive_user_names *cache);
void archive_free_user_names(struct archive_user_names *cache);

/* Returns the user's name on this host, or else `uid` in decimal; NULL if out of memory. The string is valid
 * until the cache is freed. */
const char *archive_get_user_name(struct archive_user_names *cache, int64_t uid);

#endif
