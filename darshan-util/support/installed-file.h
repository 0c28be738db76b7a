/* Look-up of the files that are installed with the darshan command. */
#ifndef DARSHAN_UTIL_SUPPORT_INSTALLED_FILE_H
#define DARSHAN_UTIL_SUPPORT_INSTALLED_FILE_H

#include <limits.h>
#include <stdbool.h>

/* Stores the file's canonical path in `path`. Tries `relative_path` under the parent of the running program's
 * directory first, so that an installation can be relocated, and then `configured_path`. Returns false, with
 * errno set, if neither exists. */
bool dlog_find_installed_file(char path[PATH_MAX], const char *relative_path, const char *configured_path);

#endif
