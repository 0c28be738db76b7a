/* The name, mount point and file system type that the output formats show for a record. */
#ifndef DARSHAN_UTIL_OUTPUT_RECORD_LOCATION_H
#define DARSHAN_UTIL_OUTPUT_RECORD_LOCATION_H

#include "darshan-util/include/darshan-reader.h"

/* The strings are not escaped. They point into the reader or into `storage`, so do not copy the structure. */
struct record_location {
    const char *name, *mount_point, *fs_type;
    char storage[128];
};

/* For DFS and DAOS records, the mount point is "POOL:CONTAINER". For other regions, only the id is read. */
void get_record_location(struct record_location *location, struct dlog_reader *log, enum dlog_region region,
                         const dlog_word *record);

#endif
