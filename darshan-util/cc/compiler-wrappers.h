/* Compiler wrappers: shell scripts that have a compiler's name and run it through `darshan cc`. */
#ifndef DARSHAN_UTIL_CC_COMPILER_WRAPPERS_H
#define DARSHAN_UTIL_CC_COMPILER_WRAPPERS_H

#include "darshan-util/support/error.h"

/* Writes the wrapper of `compiler`, a name or a path, into `directory`. The wrapper runs the program at
 * `darshan_path`. It replaces an earlier wrapper, but no other file. */
bool cc_write_wrapper(const char *directory, const char *compiler, const char *darshan_path,
                      bool force_static, struct dlog_error *error);

/* Stores in `compiler_path` the first executable called `name` that follows the wrapper's directory on PATH.
 * If that directory is not on PATH, all of PATH is searched. */
bool cc_find_wrapped_compiler(char compiler_path[PATH_MAX], const char *wrapper_path, const char *name,
                              struct dlog_error *error);

#endif
