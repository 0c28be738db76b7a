/* The mount table of the calling process, without the pseudo file systems. */
#ifndef DARSHAN_LOG_BASE_MOUNTS_H
#define DARSHAN_LOG_BASE_MOUNTS_H

#include "darshan-log/base/buffer.h"

#include <stdint.h>

struct dlog_file_system {
    const char *type, *path;
    size_t path_length;
    _Atomic int64_t block_size; /* cached block size in bytes; 0 until the runtime has queried it */
};

/* A mount table. Must be zero-initialized. */
struct dlog_mounts {
    struct dlog_buffer text; /* the contents of /proc/self/mounts, which the entries of `list` point into */
    struct dlog_buffer list; /* array of struct dlog_file_system */
    /* Array of the mounts that are neither local nor in `list`, such as the triggers of an automounter. */
    struct dlog_buffer unlisted;
};

/* Leaves the table empty if /proc/self/mounts cannot be read. */
void dlog_mounts_read(struct dlog_mounts *mounts);
/* Returns the mount that contains the absolute `path`, or null. */
struct dlog_file_system *dlog_find_mount(const struct dlog_mounts *mounts, const char *path, size_t length);
void dlog_mounts_free(struct dlog_mounts *mounts);

/* Returns whether `path` can be resolved without a network or FUSE server. Finds out without accessing such a
 * file system, and follows symbolic links. If `mounts` is null, reads the mount table. */
bool dlog_is_local_path(const struct dlog_mounts *mounts, const char *path);

/* Returns whether `path` is `directory` or a path below it. The comparison is textual. */
bool dlog_is_path_in_directory(const char *path, size_t length, const char *directory,
                               size_t directory_length);

#endif
