/* Converts the path or descriptor that a call was given to the file name that is recorded. A returned name
 * may point into the thread's name buffer, so it is valid only until the thread builds another name. */
#ifndef DARSHAN_RUNTIME_STORE_PATH_NAMES_H
#define DARSHAN_RUNTIME_STORE_PATH_NAMES_H

#include "darshan-runtime/store/record-table.h"

/* Returns the absolute form of `path`, without "//", "/./", "/../" or a trailing "/". A relative path is
 * resolved against `directory_fd`, which may be AT_FDCWD. */
struct drt_name drt_resolve_path(struct drt_thread *thread, int directory_fd, const char *path);

/* Returns the path of `fd` from /proc. The name is empty unless `fd` is a regular file or a directory. */
struct drt_name drt_query_descriptor_name(struct drt_thread *thread, int fd);

/* Skips the file system prefix, such as "lustre:", that MPI-IO accepts at the start of a path. */
const char *drt_skip_driver_prefix(const char *path);

struct drt_name drt_get_parent_name(struct drt_name name);
/* `suffix` must be at most 63 bytes long. */
struct drt_name drt_append_name_suffix(struct drt_thread *thread, struct drt_name name, const char *suffix);

/* Makes every thread read the working directory again, after it was changed or possibly renamed. */
static inline void drt_invalidate_cwd_cache(struct drt_thread *thread)
{
    thread->process->cwd_generation++;
}

/* Stops caching the working directory permanently, because libc may change it without calling a wrapper. */
void drt_disable_cwd_cache(void);

#endif
