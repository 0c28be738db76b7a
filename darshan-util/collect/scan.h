/* The search for state files in directories. */
#ifndef DARSHAN_UTIL_COLLECT_SCAN_H
#define DARSHAN_UTIL_COLLECT_SCAN_H

#include "darshan-util/collect/collect.h"
#include "darshan-util/collect/group.h"

/* Set `options`, and zero the other members. */
struct collect_scan {
    const struct collect_options *options;
    struct collect_file *files;
    size_t file_count;
    /* The directories that have been scanned, or that do not exist. Each stays locked until the scan is
     * freed. */
    struct collect_directory {
        char *path;
        int lock_fd; /* or -1 */
    } * directories;
    size_t directory_count;
    bool has_invalid_file; /* an invalid or unreadable file was reported to `options->error_handler` */
    bool out_of_memory;    /* `files` is incomplete */
};

/* Appends the calling user's state files in `directory` that match the options, and those in the parts
 * of their jobs. A directory that cannot be listed counts as empty. */
void collect_scan_directory(struct collect_scan *scan, const char *directory);
void collect_free_scan(struct collect_scan *scan);

#endif
