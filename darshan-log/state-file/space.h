/* Limits the state files in a directory to a share of the bytes and inodes that the job would have without
 * them: 1/16, or 1/4 for a process that records a trace. Never calls malloc.
 *
 * Finding the files' total takes a stat call for each, so only a random sample of the requests is audited,
 * about one for each 1/16 of the limit. An audit compacts the job's files (compact.h) if they are numerous.
 * If the total is still too large, it leaves a marker file, and all requests are audited while that exists.
 */
#ifndef DARSHAN_LOG_STATE_FILE_SPACE_H
#define DARSHAN_LOG_STATE_FILE_SPACE_H

#include "darshan-log/base/io-worker.h"
#include "darshan-log/state-file/read.h"

struct dlog_space_user {
    struct dlog_io_worker *worker;
    const char *directory;
    const struct dlog_state_file *header; /* the requesting process's state file */
    bool is_tracing;
    bool is_shared_directory; /* It has other users' files, so only the job's count, and no marker is left. */
};

/* Returns whether `size` more bytes may be written. If not, sets errno to ENOSPC. */
bool dlog_request_space(const struct dlog_space_user *user, uint64_t size, bool is_new_file);
/* These save the state of a terminated process, and return false on failure. The first writes a copy, if the
 * request for its space is granted. The second merges it into a summary, which may exceed the share. */
bool dlog_save_as_copy(const struct dlog_space_user *user, struct dlog_state_file_view view);
bool dlog_save_as_summary(const struct dlog_space_user *user, struct dlog_state_file_view view);

/* For a short-lived unnamed file `fd`: returns whether half of its file system, or 1 GiB, stays free after
 * `size` more bytes. */
bool dlog_has_free_space(int fd, uint64_t size);

#endif
