#include "darshan-util/archive/index/user-names.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

enum { PASSWD_BUFFER_SIZE = 1 << 16 };

struct user_entry {
    uint64_t uid;
    char *name;
};

void archive_init_user_names(struct archive_user_names *cache)
{
    *cache =
        (struct archive_user_names){PTHREAD_MUTEX_INITIALIZER, DLOG_HEAP_HASH_MAP(sizeof(struct user_entry))};
}

void archive_free_user_names(struct archive_user_names *cache)
{
    for (size_t i = 0; i < cache->names_by_uid.count; i++)
        free(((struct user_entry *)dlog_hash_map_get_row(&cache->names_by_uid, i))->name);
    dlog_hash_map_free(&cache->names_by_uid);
}

/* Returns an allocated string. */
static char *resolve_user_name(int64_t uid)
{
    char buffer[PASSWD_BUFFER_SIZE];
    struct passwd storage, *entry = NULL;
    if (uid == (uid_t)uid)
        getpwuid_r((uid_t)uid, &storage, buffer, sizeof buffer, &entry);
    if (!entry)
        snprintf(buffer, sizeof buffer, "%" PRId64, uid);
    return strdup(entry ? entry->pw_name : buffer);
}

const char *archive_get_user_name(struct archive_user_names *cache, int64_t uid)
{
    pthread_mutex_lock(&cache->mutex);
    struct user_entry *user = dlog_hash_map_find_or_insert(&cache->names_by_uid, uid);
    if (user && !user->name)
        user->name = resolve_user_name(uid);
    const char *name = user ? user->name : NULL;
    pthread_mutex_unlock(&cache->mutex);
    return name;
}
