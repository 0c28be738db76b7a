/* The per-user directory of state files: its path, the names of the files, and their expiry. */
#ifndef DARSHAN_LOG_STATE_FILE_DIRECTORY_H
#define DARSHAN_LOG_STATE_FILE_DIRECTORY_H

#include "darshan-log/base/mounts.h"
#include "darshan-log/state-file/disk-layout.h"

#include <limits.h>
#include <sys/stat.h>

/* Returns `root`, or "/dev/shm" if `root` is not on a local file system. State files are mapped, and a page
 * fault that waits for a server has no timeout. `mounts` may be null. */
const char *dlog_choose_state_root(const struct dlog_mounts *mounts, const char *root);
/* Writes the path of the effective user's directory under `root`, and creates it if it is missing and
 * `create` is set. Returns false and sets errno if it does not exist, or is not a directory that only this
 * user can access. */
bool dlog_get_user_directory(char directory[PATH_MAX], const char *root, bool create);
/* Like dlog_get_user_directory, under the result of dlog_choose_state_root. */
bool dlog_get_state_directory(char directory[PATH_MAX], const char *root, bool create);

/* The name of a state file is "JOB_TOKEN-ID.ledger". */
typedef char dlog_state_file_name[2 * 16 + 1 + sizeof DLOG_STATE_FILE_SUFFIX];
void dlog_format_state_file_name(dlog_state_file_name name, uint64_t job_token, uint64_t id);
bool dlog_is_state_file_name(const char *name, uint64_t job_token);
/* Writes the path of a state file in `directory`. Returns false if it does not fit PATH_MAX. */
bool dlog_state_file_format_path(char path[PATH_MAX], const char *directory,
                                 const struct dlog_state_file *header);

/* Returns whether `status` is that of a regular file that only the effective user can have written. */
bool dlog_is_private_file(const struct stat *status);
/* Returns the bytes that a file occupies. Some file systems report no blocks for a new file. */
uint64_t dlog_get_allocated_size(const struct stat *status);

/* Removes the files in `directory` that are unlocked and were last modified more than `retention_days` ago,
 * except for state files of another version. Scans the directory at most once an hour. */
void dlog_sweep_state_directory(const char *directory, double retention_days);

#endif
