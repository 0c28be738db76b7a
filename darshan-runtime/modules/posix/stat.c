/* Wrappers of the stat family. On 64-bit Linux, `struct stat64` has the same layout as `struct stat`. */
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/posix/metadata-calls.h"
#include "darshan-runtime/store/descriptors.h"
#include "darshan-runtime/store/path-names.h"

#include <fcntl.h>
#include <sys/stat.h>

static void count_regular_file_stat(int at_fd, const char *path, int64_t start)
{
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return;
    struct drt_description *description = *path ? NULL : drt_get_description(thread, at_fd);
    thread->in_lookup = true;
    struct dlog_record *path_record =
        *path ? drt_pin_path_only_record(thread, drt_resolve_path(thread, at_fd, path)) : NULL;
    if (path_record || description) {
        drt_count_posix_call(thread, path_record ?: description->record, POSIX_STATS, span);
        DRT_TRACE(thread, path_record ?: description->record,
                  DRT_EVENT(POSIX, STAT, path_record ? 0 : DLOG_BY_DESCRIPTOR), span);
    }
    drt_end_lookup(thread, path_record);
    drt_unpin_record(path_record);
    drt_end_counting(thread);
}

/* If `path` is empty or null, the call refers to `at_fd` itself. */
static int count_stat(int result, int at_fd, const char *path, mode_t mode, int64_t start)
{
    if (result == 0 && S_ISREG(mode))
        count_regular_file_stat(at_fd, path ?: "", start);
    else
        drt_count_path_operation(at_fd, path, META_OTHER_STAT_CALLS, result != 0, start);
    return result;
}

#define WRAP_STAT(name, parameters, arguments, at_fd, path, mode_field) \
    WRAPPER(int, name, parameters) \
    { \
        int64_t start = drt_read_ticks(); \
        int result = REAL(name) arguments; \
        return count_stat(result, at_fd, path, result ? 0 : status->mode_field, start); \
    }

/* Wraps one variant of stat, lstat, fstat and fstatat. `parameters` and `arguments` precede those of the
 * standard functions. */
#define WRAP_STAT_FAMILY(stat_name, lstat_name, fstat_name, fstatat_name, parameters, arguments) \
    WRAP_STAT(stat_name, (UNPARENTHESIZE parameters const char *path, struct stat *status), \
              (UNPARENTHESIZE arguments path, status), AT_FDCWD, path, st_mode) \
    WRAP_STAT(lstat_name, (UNPARENTHESIZE parameters const char *path, struct stat *status), \
              (UNPARENTHESIZE arguments path, status), AT_FDCWD, path, st_mode) \
    WRAP_STAT(fstat_name, (UNPARENTHESIZE parameters int fd, struct stat *status), \
              (UNPARENTHESIZE arguments fd, status), fd, "", st_mode) \
    WRAP_STAT(fstatat_name, \
              (UNPARENTHESIZE parameters int at_fd, const char *path, struct stat *status, int flags), \
              (UNPARENTHESIZE arguments at_fd, path, status, flags), at_fd, path, st_mode)

// clang-format off
#if __GLIBC_PREREQ(2, 33)
WRAP_STAT_FAMILY(stat, lstat, fstat, fstatat, (), ())
WRAP_STAT_FAMILY(stat64, lstat64, fstat64, fstatat64, (), ())
#endif
/* Programs built against glibc before 2.33 call these. */
#if !__GLIBC_PREREQ(2, 33) || !defined DRT_STATIC
WRAP_STAT_FAMILY(__xstat, __lxstat, __fxstat, __fxstatat, (int version,), (version,))
WRAP_STAT_FAMILY(__xstat64, __lxstat64, __fxstat64, __fxstatat64, (int version,), (version,))
#endif
WRAP_STAT(statx, (int at_fd, const char *path, int flags, unsigned mask, struct statx *status),
          (at_fd, path, flags, mask, status), at_fd, path, stx_mode)
// clang-format on
