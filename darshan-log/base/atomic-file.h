/* Creates a file atomically: it gets its path only when it is complete. */
#ifndef DARSHAN_LOG_BASE_ATOMIC_FILE_H
#define DARSHAN_LOG_BASE_ATOMIC_FILE_H

#include "darshan-log/base/io-worker.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* The action of dlog_atomic_file_publish if the path already exists. */
enum dlog_if_exists {
    DLOG_IF_EXISTS_FAIL,       /* fail with EEXIST */
    DLOG_IF_EXISTS_ADD_NUMBER, /* use the first numbered path that does not exist */
    DLOG_IF_EXISTS_REPLACE,    /* replace the file atomically */
};

struct dlog_atomic_file {
    struct dlog_io_worker *worker; /* executes all calls on the file, and owns `fd`; may be null */
    int fd;
    char path[PATH_MAX];           /* the requested path; after publishing, the actual path */
    char temporary_path[PATH_MAX]; /* path until publishing; empty for an O_TMPFILE file */
};

/* These return false and set errno on failure. Publishing closes the file, even if it fails. */
bool dlog_atomic_file_open(struct dlog_atomic_file *file, const char *path, mode_t mode);
bool dlog_atomic_file_open_in_worker(struct dlog_atomic_file *file, struct dlog_io_worker *worker,
                                     const char *path, mode_t mode);
bool dlog_atomic_file_publish(struct dlog_atomic_file *file, enum dlog_if_exists if_exists);
/* Closes and removes an unpublished file. Preserves errno. */
void dlog_atomic_file_discard(struct dlog_atomic_file *file);

/* Writes "job.darshan" for `number` 1, "job.2.darshan" for 2, and so on. Returns false, with errno
 * ENAMETOOLONG, if the result does not fit PATH_MAX. */
bool dlog_make_numbered_path(char numbered_path[PATH_MAX], const char *path, unsigned number);
/* Like dirname, but does not modify `path`. */
void dlog_get_parent_directory(char directory[PATH_MAX], const char *path);

#endif
