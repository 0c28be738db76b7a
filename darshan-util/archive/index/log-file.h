/* Opens logs in a directory tree that any user can write to. No symbolic link is followed, and no
 * open blocks. Error texts do not include the path. */
#ifndef DARSHAN_UTIL_ARCHIVE_INDEX_LOG_FILE_H
#define DARSHAN_UTIL_ARCHIVE_INDEX_LOG_FILE_H

#include "darshan-util/include/darshan-reader.h"

/* Opens the regular file `name` in `directory_fd`. Returns the descriptor, or -1 with the reason in `error`.
 */
int archive_open_log_at(int directory_fd, const char *name, char error[DLOG_ERROR_SIZE]);

/* Like archive_open_log_at, for an absolute path, no component of which may be a symbolic link. */
int archive_open_log(const char *path, char error[DLOG_ERROR_SIZE]);

/* Sets the error text for an analysis that failed within a limit of `max_memory` bytes. */
void archive_set_memory_limit_error(char error[DLOG_ERROR_SIZE], size_t max_memory);

#endif
