#include "darshan-util/output/record-location.h"

#include "darshan-log/format/module-table.h"
#include "darshan-util/reader/layouts.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Returns a pointer to the terminating NUL. */
static char *format_uuid(char *out, const unsigned char *uuid)
{
    for (int i = 0; i < DLOG_UUID_SIZE; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            *out++ = '-';
        *out++ = "0123456789abcdef"[uuid[i] >> 4];
        *out++ = "0123456789abcdef"[uuid[i] & 15];
    }
    *out = '\0';
    return out;
}

/* The pool and container UUIDs follow the counters. A DAOS record also has an object id, used as its name. */
static void get_daos_location(struct record_location *location, enum dlog_region region,
                              const dlog_word *record)
{
    const dlog_word *pool = record + dlog_modules[region].word_count, *container = pool + 2,
                    *object = pool + 4;
    char *out = stpcpy(format_uuid(location->storage, (const void *)pool), ":");
    char *object_name = format_uuid(out, (const void *)container) + 1;
    bool has_uuids = (pool[0].u || pool[1].u) && (container[0].u || container[1].u);
    location->mount_point = has_uuids || region == DLOG_DAOS ? location->storage : "UNKNOWN";
    location->fs_type = "N/A";
    if (region == DLOG_DAOS) {
        sprintf(object_name, "%" PRIu64 ".%" PRIu64, object[0].u, object[1].u);
        location->name = object_name;
    }
}

void get_record_location(struct record_location *location, struct dlog_reader *log, enum dlog_region region,
                         const dlog_word *record)
{
    location->name = location->mount_point = location->fs_type = "";
    if (region == DLOG_APMPI || region == DLOG_APXC)
        return;
    const char *name = region == DLOG_BGQ ? "darshan-bgq-record" : dlog_reader_name(log, record[DLOG_ID].u);
    location->name = name ? name : "";
    const struct dlog_mount *mount = dlog_reader_mount(log, location->name);
    location->mount_point = mount ? mount->path : "UNKNOWN";
    location->fs_type = mount ? mount->type : "UNKNOWN";
    if (region == DLOG_DFS || region == DLOG_DAOS)
        get_daos_location(location, region, record);
}
