/* Wrappers of the calls that change the working directory, whose path each thread caches. */
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/process/foreign-tls.h"
#include "darshan-runtime/store/path-names.h"

static NOINLINE int handle_directory_change(int result)
{
    struct drt_thread *thread = drt_current.process ? drt_begin_state_change() : NULL;
    if (thread) {
        drt_invalidate_cwd_cache(thread);
        drt_end_counting(thread);
    }
    return result;
}

#define WRAP_CHDIR(name, parameters, arguments) \
    WRAPPER(int, name, parameters) \
    { \
        int result = REAL(name) arguments; \
        return drt_has_foreign_tls() ? result : handle_directory_change(result); \
    }

/* nftw and fts change the working directory through internal calls of libc, which cannot be wrapped. */
#define WRAP_TREE_WALK(type, name, parameters, arguments) \
    WRAPPER(type, name, parameters) \
    { \
        drt_disable_cwd_cache(); \
        return REAL(name) arguments; \
    }

// clang-format off
WRAP_CHDIR(chdir,  (const char *path), (path))
WRAP_CHDIR(fchdir, (int fd), (fd))
WRAP_CHDIR(chroot, (const char *path), (path))

WRAP_TREE_WALK(int,    nftw,       (const char *path, void *visit, int max_fds, int flags), (path, visit, max_fds, flags))
WRAP_TREE_WALK(int,    nftw64,     (const char *path, void *visit, int max_fds, int flags), (path, visit, max_fds, flags))
WRAP_TREE_WALK(void *, fts_open,   (char *const *paths, int options, void *compare), (paths, options, compare))
WRAP_TREE_WALK(void *, fts64_open, (char *const *paths, int options, void *compare), (paths, options, compare))
// clang-format on
