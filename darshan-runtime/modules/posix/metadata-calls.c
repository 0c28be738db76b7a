/* Wrappers of the POSIX calls that transfer no data, other than open, close, lseek and stat. */
#include "darshan-runtime/modules/posix/metadata-calls.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/count/count.h"
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/store/descriptors.h"
#include "darshan-runtime/store/filter.h"
#include "darshan-runtime/store/path-names.h"
#include "darshan-runtime/store/unlink-backup.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/types.h>

dlog_word *drt_count_posix_call(struct drt_thread *thread, struct dlog_record *record, int counter,
                                struct drt_span span)
{
    struct dlog_shard *shard = drt_get_shard(thread, record);
    if (!shard)
        return NULL;
    shard->words[counter].i++;
    drt_count_time(shard->words, POSIX_F_META_TIME, span);
    drt_add_call_to_totals(&thread->posix, span.end - span.start);
    return shard->words;
}

NOINLINE dlog_word *drt_count_meta_operation(struct drt_thread *thread, struct dlog_record *record,
                                             drt_meta_operation operation, struct drt_span span)
{
    struct dlog_record *meta_record = drt_pin_related_record(thread, DLOG_META, record);
    struct dlog_shard *shard = meta_record ? drt_get_shard(thread, meta_record) : NULL;
    if (shard) {
        shard->words[operation].i++;
        drt_count_time(shard->words, operation + (META_F_UNLINK_TIME - META_UNLINK_CALLS), span);
    }
    drt_unpin_record(meta_record);
    if (!(shard = drt_get_shard(thread, record)))
        return NULL;
    drt_count_time(shard->words, operation == META_SYNC_CALLS ? POSIX_F_WRITE_TIME : POSIX_F_META_TIME, span);
    drt_add_call_to_totals(&thread->posix, span.end - span.start);
    return shard->words;
}

static drt_meta_operation get_failure_operation(drt_meta_operation operation)
{
    if (operation == META_ACCESS_CALLS || operation == META_OTHER_STAT_CALLS)
        return META_FAILED_LOOKUP_CALLS;
    return operation >= META_FAILED_OPEN_CALLS ? operation : META_FAILED_OTHER_CALLS;
}

/* The values of a call that only the trace records. `error` is for a call that does not set errno. */
struct event_details {
    int64_t offset, size;
    int error;
};
#define NO_DETAILS ((struct event_details){-1})

static struct drt_event make_event(const struct drt_thread *thread, drt_meta_operation operation, bool failed,
                                   unsigned flags, struct event_details details)
{
    static const uint8_t operations[] = {
        [META_UNLINK_CALLS] = DLOG_OP_UNLINK,      [META_MKDIR_CALLS] = DLOG_OP_MKDIR,
        [META_RMDIR_CALLS] = DLOG_OP_RMDIR,        [META_READDIR_CALLS] = DLOG_OP_READDIR,
        [META_OTHER_STAT_CALLS] = DLOG_OP_STAT,    [META_RENAME_CALLS] = DLOG_OP_RENAME,
        [META_TRUNCATE_CALLS] = DLOG_OP_TRUNCATE,  [META_FALLOCATE_CALLS] = DLOG_OP_ALLOCATE,
        [META_ACCESS_CALLS] = DLOG_OP_ACCESS,      [META_LINK_CALLS] = DLOG_OP_LINK,
        [META_LOCK_CALLS] = DLOG_OP_LOCK,          [META_ATTRIBUTE_CALLS] = DLOG_OP_ATTRIBUTE,
        [META_SYNC_CALLS] = DLOG_OP_SYNC,          [META_FAILED_OPEN_CALLS] = DLOG_OP_OPEN,
        [META_FAILED_LOOKUP_CALLS] = DLOG_OP_LINK, [META_FAILED_OTHER_CALLS] = DLOG_OP_OTHER,
    };
    return (struct drt_event){DLOG_KIND(DLOG_AT_POSIX, operations[operation] ?: DLOG_OP_OTHER, flags),
                              !failed             ? 0
                              : details.error > 0 ? details.error
                                                  : thread->saved_errno,
                              details.offset, details.size};
}

/* Returns whether `error` proves that the kernel has read the path. Otherwise the pointer may be invalid. */
static bool has_kernel_read_path(int error)
{
    return error != EFAULT && error != ENOSYS && error != EINVAL && error != EBADF && error != ENAMETOOLONG &&
           error != EINTR && error != ENOMEM;
}

/* A failed call is counted in the parent directory's record, because a path search tries many names that do
 * not exist. It is not counted if `name` itself is excluded. */
static struct drt_name get_failure_record_name(struct drt_name name)
{
    return name.length && drt_is_name_excluded(DLOG_POSIX, name) ? (struct drt_name){"", 0}
                                                                 : drt_get_parent_name(name);
}

static NOINLINE void count_path_operation(int at_fd, const char *path, drt_meta_operation operation,
                                          bool failed, int64_t start, struct event_details details)
{
    if (failed && (!has_kernel_read_path(errno) || !path))
        return;
    if (!path || !*path) {
        drt_count_descriptor_operation(at_fd, operation, failed, start);
        return;
    }
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return;
    struct drt_name name = drt_resolve_path(thread, at_fd, path);
    name = failed ? get_failure_record_name(name) : name;
    thread->in_lookup = failed || get_failure_operation(operation) == META_FAILED_LOOKUP_CALLS ||
                        operation == META_LINK_CALLS;
    struct dlog_record *record = drt_pin_path_only_record(thread, name);
    if (record) {
        drt_count_meta_operation(thread, record, failed ? get_failure_operation(operation) : operation, span);
        DRT_TRACE(thread, record, make_event(thread, operation, failed, 0, details), span);
    }
    drt_end_lookup(thread, record);
    drt_unpin_record(record);
    drt_end_counting(thread);
}

void drt_count_path_operation(int at_fd, const char *path, drt_meta_operation operation, bool failed,
                              int64_t start)
{
    count_path_operation(at_fd, path, operation, failed, start, NO_DETAILS);
}

/* `counter` is a counter of the POSIX record that a successful call also increments, or 0. */
static void count_descriptor_operation(int fd, drt_meta_operation operation, int counter, bool failed,
                                       int64_t start, struct event_details details)
{
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread = fd < 0 || drt_is_descriptor_ignored(fd) ? NULL : drt_begin_counting();
    if (!thread)
        return;
    struct drt_description *description = drt_get_description(thread, fd);
    dlog_word *words =
        description ? drt_count_meta_operation(thread, description->record,
                                               failed ? get_failure_operation(operation) : operation, span)
                    : NULL;
    if (words && counter && !failed)
        words[counter].i++;
    if (description)
        DRT_TRACE(thread, description->record,
                  make_event(thread, operation, failed,
                             DLOG_BY_DESCRIPTOR | (counter == POSIX_FDSYNCS ? DLOG_DATA_ONLY : 0), details),
                  span);
    drt_end_counting(thread);
}

void drt_count_descriptor_operation(int fd, drt_meta_operation operation, bool failed, int64_t start)
{
    count_descriptor_operation(fd, operation, 0, failed, start, NO_DETAILS);
}

#define WRAP_TIMED(type, name, parameters, arguments, count_call) \
    WRAPPER(type, name, parameters) \
    { \
        int64_t start = drt_read_ticks(); \
        type result = REAL(name) arguments; \
        count_call; \
        return result; \
    }

/* Each row must name its path parameter `path` and its descriptor parameter `fd`. A failed call returns a
 * negative value, except for posix_fallocate, which returns the error number. */
#define WRAP_PATH_CALL(name, operation, at_fd, parameters, arguments) \
    WRAP_TIMED(int, name, parameters, arguments, \
               drt_count_path_operation(at_fd, path, operation, result < 0, start))
/* A call can fail because of its first path before the kernel has read the second. */
#define WRAP_LINK(name, operation, at_fd, parameters, arguments) \
    WRAP_TIMED(int, name, parameters, arguments, \
               drt_count_path_operation(at_fd, result == 0 || dlog_is_string_readable(path) ? path : NULL, \
                                        operation, result < 0, start))
#define WRAP_UNLINK(name, operation, at_fd, parameters, arguments) \
    WRAPPER(int, name, parameters) \
    { \
        drt_backup_before_unlink(at_fd, path); \
        int64_t start = drt_read_ticks(); \
        int result = REAL(name) arguments; \
        drt_count_path_operation(at_fd, path, operation, result < 0, start); \
        return result; \
    }
#define WRAP_FD_CALL(name, operation, counter, parameters, arguments) \
    WRAP_TIMED(int, name, parameters, arguments, \
               count_descriptor_operation(fd, operation, counter, result != 0, start, NO_DETAILS))
#define WRAP_TRUNCATE(name) \
    WRAP_TIMED(int, name, (string path, off_t size), (path, size), \
               count_path_operation(AT_FDCWD, path, META_TRUNCATE_CALLS, result < 0, start, \
                                    (struct event_details){size}))
#define WRAP_RESIZE(name, operation, offset, size, parameters, arguments) \
    WRAP_TIMED(int, name, parameters, arguments, \
               count_descriptor_operation(fd, operation, 0, result != 0, start, \
                                          (struct event_details){offset, size, result}))
typedef const char *string;

// clang-format off
WRAP_UNLINK(unlink,         META_UNLINK_CALLS,     AT_FDCWD, (string path), (path))
WRAP_UNLINK(remove,         META_UNLINK_CALLS,     AT_FDCWD, (string path), (path))
WRAP_UNLINK(unlinkat,       flags & AT_REMOVEDIR ? META_RMDIR_CALLS : META_UNLINK_CALLS,
                                                   at_fd,    (int at_fd, string path, int flags), (at_fd, path, flags))
WRAP_PATH_CALL(mkdir,       META_MKDIR_CALLS,      AT_FDCWD, (string path, mode_t mode), (path, mode))
WRAP_PATH_CALL(mkdirat,     META_MKDIR_CALLS,      at_fd,    (int at_fd, string path, mode_t mode), (at_fd, path, mode))
WRAP_PATH_CALL(rmdir,       META_RMDIR_CALLS,      AT_FDCWD, (string path), (path))
WRAP_PATH_CALL(scandir,     META_READDIR_CALLS,    AT_FDCWD, (string path, void *list, void *filter, void *compare),
                                                             (path, list, filter, compare))
WRAP_PATH_CALL(scandir64,   META_READDIR_CALLS,    AT_FDCWD, (string path, void *list, void *filter, void *compare),
                                                             (path, list, filter, compare))
WRAP_PATH_CALL(statfs,      META_OTHER_STAT_CALLS, AT_FDCWD, (string path, void *status), (path, status))
WRAP_PATH_CALL(statfs64,    META_OTHER_STAT_CALLS, AT_FDCWD, (string path, void *status), (path, status))
WRAP_PATH_CALL(statvfs,     META_OTHER_STAT_CALLS, AT_FDCWD, (string path, void *status), (path, status))
WRAP_PATH_CALL(statvfs64,   META_OTHER_STAT_CALLS, AT_FDCWD, (string path, void *status), (path, status))
WRAP_TRUNCATE(truncate)
WRAP_TRUNCATE(truncate64)
WRAP_PATH_CALL(access,      META_ACCESS_CALLS,     AT_FDCWD, (string path, int mode), (path, mode))
WRAP_PATH_CALL(eaccess,     META_ACCESS_CALLS,     AT_FDCWD, (string path, int mode), (path, mode))
WRAP_PATH_CALL(euidaccess,  META_ACCESS_CALLS,     AT_FDCWD, (string path, int mode), (path, mode))
WRAP_PATH_CALL(faccessat,   META_ACCESS_CALLS,     at_fd,    (int at_fd, string path, int mode, int flags), (at_fd, path, mode, flags))
WRAP_LINK(link,             META_LINK_CALLS,       AT_FDCWD, (string old_path, string path), (old_path, path))
WRAP_LINK(linkat,           META_LINK_CALLS,       at_fd,    (int old_fd, string old_path, int at_fd, string path, int flags),
                                                             (old_fd, old_path, at_fd, path, flags))
WRAP_LINK(symlink,          META_LINK_CALLS,       AT_FDCWD, (string target, string path), (target, path))
WRAP_LINK(symlinkat,        META_LINK_CALLS,       at_fd,    (string target, int at_fd, string path), (target, at_fd, path))
WRAP_PATH_CALL(chmod,       META_ATTRIBUTE_CALLS,  AT_FDCWD, (string path, mode_t mode), (path, mode))
WRAP_PATH_CALL(fchmodat,    META_ATTRIBUTE_CALLS,  at_fd,    (int at_fd, string path, mode_t mode, int flags), (at_fd, path, mode, flags))
WRAP_PATH_CALL(chown,       META_ATTRIBUTE_CALLS,  AT_FDCWD, (string path, uid_t user, gid_t group), (path, user, group))
WRAP_PATH_CALL(lchown,      META_ATTRIBUTE_CALLS,  AT_FDCWD, (string path, uid_t user, gid_t group), (path, user, group))
WRAP_PATH_CALL(fchownat,    META_ATTRIBUTE_CALLS,  at_fd,    (int at_fd, string path, uid_t user, gid_t group, int flags),
                                                             (at_fd, path, user, group, flags))
WRAP_PATH_CALL(utime,       META_ATTRIBUTE_CALLS,  AT_FDCWD, (string path, const void *times), (path, times))
WRAP_PATH_CALL(utimes,      META_ATTRIBUTE_CALLS,  AT_FDCWD, (string path, const void *times), (path, times))

WRAP_FD_CALL(fsync,             META_SYNC_CALLS, POSIX_FSYNCS,  (int fd), (fd))
WRAP_FD_CALL(fdatasync,         META_SYNC_CALLS, POSIX_FDSYNCS, (int fd), (fd))
WRAP_FD_CALL(sync_file_range,   META_SYNC_CALLS,      0, (int fd, off_t offset, off_t size, unsigned flags), (fd, offset, size, flags))
WRAP_RESIZE(ftruncate,          META_TRUNCATE_CALLS,  size, 0, (int fd, off_t size), (fd, size))
WRAP_RESIZE(ftruncate64,        META_TRUNCATE_CALLS,  size, 0, (int fd, off_t size), (fd, size))
WRAP_RESIZE(fallocate,          META_FALLOCATE_CALLS, offset, size, (int fd, int mode, off_t offset, off_t size), (fd, mode, offset, size))
WRAP_RESIZE(fallocate64,        META_FALLOCATE_CALLS, offset, size, (int fd, int mode, off_t offset, off_t size), (fd, mode, offset, size))
WRAP_RESIZE(posix_fallocate,    META_FALLOCATE_CALLS, offset, size, (int fd, off_t offset, off_t size), (fd, offset, size))
WRAP_RESIZE(posix_fallocate64,  META_FALLOCATE_CALLS, offset, size, (int fd, off_t offset, off_t size), (fd, offset, size))
WRAP_FD_CALL(flock,             META_LOCK_CALLS,      0, (int fd, int operation), (fd, operation))
WRAP_FD_CALL(lockf,             META_LOCK_CALLS,      0, (int fd, int command, off_t size), (fd, command, size))
WRAP_FD_CALL(lockf64,           META_LOCK_CALLS,      0, (int fd, int command, off_t size), (fd, command, size))
WRAP_FD_CALL(fchmod,            META_ATTRIBUTE_CALLS, 0, (int fd, mode_t mode), (fd, mode))
WRAP_FD_CALL(fchown,            META_ATTRIBUTE_CALLS, 0, (int fd, uid_t user, gid_t group), (fd, user, group))
WRAP_FD_CALL(futimens,          META_ATTRIBUTE_CALLS, 0, (int fd, const void *times), (fd, times))
WRAP_FD_CALL(fstatfs,           META_OTHER_STAT_CALLS, 0, (int fd, void *status), (fd, status))
WRAP_FD_CALL(fstatfs64,         META_OTHER_STAT_CALLS, 0, (int fd, void *status), (fd, status))
WRAP_FD_CALL(fstatvfs,          META_OTHER_STAT_CALLS, 0, (int fd, void *status), (fd, status))
WRAP_FD_CALL(fstatvfs64,        META_OTHER_STAT_CALLS, 0, (int fd, void *status), (fd, status))
// clang-format on

/* If neither time is to change, the kernel returns at once, without reading `path`. */
WRAPPER(int, utimensat, (int at_fd, string path, const struct timespec *times, int flags))
{
    int64_t start = drt_read_ticks();
    int result = REAL(utimensat)(at_fd, path, times, flags);
    if (result < 0 || !times || times[0].tv_nsec != UTIME_OMIT || times[1].tv_nsec != UTIME_OMIT ||
        dlog_is_string_readable(path))
        drt_count_path_operation(at_fd, path, META_ATTRIBUTE_CALLS, result < 0, start);
    return result;
}

/* readlink fails with EINVAL for a file that is not a symbolic link. That is counted as a successful call. */
static void count_readlink(int at_fd, string path, const char *text, int size, ssize_t result, int64_t start)
{
    /* If the result has overwritten `path`, the name is lost, and may lack its terminating NUL. */
    if (result > 0 && (uintptr_t)path - (uintptr_t)text < (size_t)result)
        return;
    drt_count_path_operation(at_fd, path,
                             result < 0 && errno != EINVAL ? META_FAILED_LOOKUP_CALLS : META_LINK_CALLS,
                             result < 0 && (errno != EINVAL || size <= 0), start);
}

#define WRAP_READLINK(name, at_fd, parameters, arguments) \
    WRAP_TIMED(ssize_t, name, parameters, arguments, \
               count_readlink(at_fd, path, text, (int)size, result, start))
#define WRAP_READDIR(type, name, parameters, arguments, fd) \
    WRAP_TIMED(type, name, parameters, arguments, \
               count_descriptor_operation(fd, META_READDIR_CALLS, 0, false, start, NO_DETAILS))

// clang-format off
WRAP_READLINK(readlink,   AT_FDCWD, (string path, char *text, size_t size), (path, text, size))
WRAP_READLINK(readlinkat, at_fd,    (int at_fd, string path, char *text, size_t size), (at_fd, path, text, size))

WRAP_READDIR(void *, readdir,     (DIR *directory), (directory), dirfd(directory))
WRAP_READDIR(void *, readdir64,   (DIR *directory), (directory), dirfd(directory))
WRAP_READDIR(int,    readdir_r,   (DIR *directory, void *entry, void *next), (directory, entry, next), dirfd(directory))
WRAP_READDIR(int,    readdir64_r, (DIR *directory, void *entry, void *next), (directory, entry, next), dirfd(directory))
#if __GLIBC_PREREQ(2, 30)
WRAP_READDIR(ssize_t, getdents64, (int fd, void *entries, size_t size), (fd, entries, size), fd)
#endif
// clang-format on

static void count_rename(int old_fd, string old_path, int new_fd, string new_path, bool failed, int64_t start)
{
    if (failed) {
        drt_count_path_operation(old_fd, old_path, META_RENAME_CALLS, true, start);
        return;
    }
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return;
    struct dlog_record *source = drt_pin_path_only_record(thread, drt_resolve_path(thread, old_fd, old_path));
    struct dlog_record *target = drt_pin_path_only_record(thread, drt_resolve_path(thread, new_fd, new_path));
    dlog_word *words = source ? drt_count_meta_operation(thread, source, META_RENAME_CALLS, span) : NULL;
    struct dlog_shard *shard = target ? drt_get_shard(thread, target) : NULL;
    if (words)
        words[POSIX_RENAME_SOURCES].i++;
    if (shard && !shard->words[POSIX_RENAME_TARGETS].i++ && source)
        shard->words[POSIX_RENAMED_FROM].u = source->id;
    if (source)
        DRT_TRACE(thread, source, DRT_EVENT(POSIX, RENAME, 0), span);
    if (target)
        DRT_TRACE(thread, target, DRT_EVENT(POSIX, RENAME_TO, 0), ((struct drt_span){span.end, span.end}));
    drt_unpin_record(source);
    drt_unpin_record(target);
    drt_invalidate_cwd_cache(thread);
    drt_end_counting(thread);
}

#define WRAP_RENAME(name, old_fd, new_fd, parameters, arguments) \
    WRAP_TIMED(int, name, parameters, arguments, \
               count_rename(old_fd, old_path, new_fd, new_path, result < 0, start))

// clang-format off
WRAP_RENAME(rename,    AT_FDCWD, AT_FDCWD, (string old_path, string new_path), (old_path, new_path))
WRAP_RENAME(renameat,  old_fd, new_fd, (int old_fd, string old_path, int new_fd, string new_path), (old_fd, old_path, new_fd, new_path))
WRAP_RENAME(renameat2, old_fd, new_fd, (int old_fd, string old_path, int new_fd, string new_path, unsigned flags), (old_fd, old_path, new_fd, new_path, flags))
// clang-format on
