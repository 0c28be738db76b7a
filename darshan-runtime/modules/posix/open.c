/* Wrappers of the calls that create a descriptor for a file (open, dup), and of fcntl. */
#include "darshan-runtime/modules/posix/open.h"
#include "darshan-runtime/count/count.h"
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/posix/metadata-calls.h"
#include "darshan-runtime/store/filter.h"
#include "darshan-runtime/store/path-names.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

static void update_open_counters(struct drt_thread *thread, dlog_word *words, struct drt_span span)
{
    words[POSIX_OPENS].i++;
    drt_count_span(words, POSIX_F_OPEN_START_TIMESTAMP, POSIX_F_OPEN_END_TIMESTAMP, POSIX_F_META_TIME, span);
    drt_add_call_to_totals(&thread->posix, span.end - span.start);
}

static void register_open_file(struct drt_thread *thread, int fd, struct drt_name name, int flags,
                               mode_t mode, struct drt_span span)
{
    bool is_tmpfile = (flags & O_TMPFILE) == O_TMPFILE;
    if (unlikely(is_tmpfile))
        name = drt_append_name_suffix(thread, name, "/<unnamed files>");
    struct dlog_record *record = drt_pin_record(thread, DLOG_POSIX, name);
    if (unlikely(!record) && drt_may_alias_job_file(DLOG_POSIX, name)) {
        drt_unpin_record(drt_unregister_descriptor(thread, fd));
        return;
    }
    struct drt_description *description =
        drt_register_descriptor(thread, fd, record, flags & O_APPEND ? DRT_APPEND_MODE : 0);
    if (unlikely(flags & (O_DIRECTORY | O_PATH)) && description && !is_tmpfile) {
        description->is_directory = true;
        drt_count_meta_operation(thread, record, META_OPENDIR_CALLS, span);
        DRT_TRACE(thread, record, DRT_EVENT(POSIX, OPENDIR, 0), span);
    } else if (likely(description)) {
        struct dlog_shard *shard = description->shard;
        shard->last_byte[DLOG_READ] = shard->last_byte[DLOG_WRITE] = 0;
        if (mode && (flags & O_CREAT || is_tmpfile))
            shard->words[POSIX_MODE].i = mode;
        update_open_counters(thread, shard->words, span);
        DRT_TRACE(thread, record, DRT_EVENT(POSIX, OPEN, drt_convert_open_flags(flags)), span);
    }
}

/* The open system call evicts most of this library from the instruction cache, so inlining saves cache
 * misses. */
FLATTEN static int count_open(int fd, int at_fd, const char *path, int flags, mode_t mode, int64_t start)
{
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread;
    if (unlikely(fd < 0)) {
        drt_count_path_operation(at_fd, path, META_FAILED_OPEN_CALLS, true, start);
    } else if ((thread = drt_begin_state_change())) {
        register_open_file(thread, fd, drt_resolve_path(thread, at_fd, path), flags, mode, span);
        drt_end_counting(thread);
    }
    return fd;
}

#define WRAP_OPEN(name, parameters, arguments, at_fd, flags, mode) \
    WRAPPER(int, name, parameters) \
    { \
        int64_t start = drt_read_ticks(); \
        return count_open(REAL(name) arguments, at_fd, path, flags, mode, start); \
    }

/* The mode argument is always read and forwarded. That is harmless if the caller passed none, and stays
 * correct if a future flag requires a mode. */
#define WRAP_VARIADIC_OPEN(name, parameters, arguments, at_fd) \
    WRAPPER(int, name, (UNPARENTHESIZE parameters, ...)) \
    { \
        va_list list; \
        va_start(list, flags); \
        mode_t mode = va_arg(list, mode_t); \
        va_end(list); \
        int64_t start = drt_read_ticks(); \
        return count_open(REAL(name)(UNPARENTHESIZE arguments, mode), at_fd, path, flags, mode, start); \
    }

enum { CREAT_FLAGS = O_WRONLY | O_CREAT | O_TRUNC, MKSTEMP_FLAGS = O_RDWR | O_CREAT | O_EXCL };

// clang-format off
WRAP_VARIADIC_OPEN(open,     (const char *path, int flags), (path, flags), AT_FDCWD)
WRAP_VARIADIC_OPEN(open64,   (const char *path, int flags), (path, flags), AT_FDCWD)
WRAP_VARIADIC_OPEN(openat,   (int at_fd, const char *path, int flags), (at_fd, path, flags), at_fd)
WRAP_VARIADIC_OPEN(openat64, (int at_fd, const char *path, int flags), (at_fd, path, flags), at_fd)

WRAP_OPEN(__open_2,     (const char *path, int flags), (path, flags), AT_FDCWD, flags, 0)
WRAP_OPEN(__open64_2,   (const char *path, int flags), (path, flags), AT_FDCWD, flags, 0)
WRAP_OPEN(__openat_2,   (int at_fd, const char *path, int flags), (at_fd, path, flags), at_fd, flags, 0)
WRAP_OPEN(__openat64_2, (int at_fd, const char *path, int flags), (at_fd, path, flags), at_fd, flags, 0)
WRAP_OPEN(creat,        (const char *path, mode_t mode), (path, mode), AT_FDCWD, CREAT_FLAGS, mode)
WRAP_OPEN(creat64,      (const char *path, mode_t mode), (path, mode), AT_FDCWD, CREAT_FLAGS, mode)
WRAP_OPEN(mkstemp,      (char *path), (path), AT_FDCWD, MKSTEMP_FLAGS, 0)
WRAP_OPEN(mkstemp64,    (char *path), (path), AT_FDCWD, MKSTEMP_FLAGS, 0)
WRAP_OPEN(mkstemps,     (char *path, int suffix_length), (path, suffix_length), AT_FDCWD, MKSTEMP_FLAGS, 0)
WRAP_OPEN(mkstemps64,   (char *path, int suffix_length), (path, suffix_length), AT_FDCWD, MKSTEMP_FLAGS, 0)
WRAP_OPEN(mkostemp,     (char *path, int flags), (path, flags), AT_FDCWD, MKSTEMP_FLAGS | (flags & ~O_ACCMODE), 0)
WRAP_OPEN(mkostemp64,   (char *path, int flags), (path, flags), AT_FDCWD, MKSTEMP_FLAGS | (flags & ~O_ACCMODE), 0)
WRAP_OPEN(mkostemps,    (char *path, int suffix_length, int flags), (path, suffix_length, flags), AT_FDCWD, MKSTEMP_FLAGS | (flags & ~O_ACCMODE), 0)
WRAP_OPEN(mkostemps64,  (char *path, int suffix_length, int flags), (path, suffix_length, flags), AT_FDCWD, MKSTEMP_FLAGS | (flags & ~O_ACCMODE), 0)
// clang-format on

WRAPPER(DIR *, opendir, (const char *path))
{
    int64_t start = drt_read_ticks();
    DIR *directory = REAL(opendir)(path);
    count_open(directory ? dirfd(directory) : -1, AT_FDCWD, path, O_DIRECTORY, 0, start);
    return directory;
}

void drt_count_descriptor_alias(struct drt_thread *thread, struct drt_description *description, int counter,
                                struct drt_span span)
{
    struct dlog_shard *shard =
        description && !description->is_directory ? drt_get_shard(thread, description->record) : NULL;
    if (shard) {
        shard->words[counter].i++;
        update_open_counters(thread, shard->words, span);
        DRT_TRACE(thread, description->record, DRT_EVENT(POSIX, DUP, 0), span);
    }
}

static int count_dup(int new_fd, int old_fd, int64_t start)
{
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread = new_fd >= 0 && new_fd != old_fd ? drt_begin_state_change() : NULL;
    if (thread) {
        drt_count_descriptor_alias(thread, drt_register_duplicate(thread, old_fd, new_fd), POSIX_DUPS, span);
        drt_end_counting(thread);
    }
    return new_fd;
}

#define WRAP_DUP(name, parameters, arguments) \
    WRAPPER(int, name, parameters) \
    { \
        int64_t start = drt_read_ticks(); \
        return count_dup(REAL(name) arguments, fd, start); \
    }

// clang-format off
WRAP_DUP(dup,  (int fd), (fd))
WRAP_DUP(dup2, (int fd, int new_fd), (fd, new_fd))
WRAP_DUP(dup3, (int fd, int new_fd, int flags), (fd, new_fd, flags))
// clang-format on

static void update_append_mode(int fd, bool is_append)
{
    struct drt_description *description = drt_find_description(fd);
    if (description && is_append)
        description->flags |= DRT_APPEND_MODE;
    else if (description && description->flags & DRT_APPEND_MODE)
        description->flags = DRT_POSITION_UNTRACKED | (description->flags & DRT_TRACED);
}

static int call_fcntl(int (*real_fcntl)(int, int, ...), int fd, int command, void *argument)
{
    bool is_dup = command == F_DUPFD || command == F_DUPFD_CLOEXEC;
    bool is_lock = command == F_GETLK || command == F_SETLK || command == F_SETLKW ||
                   (command >= F_OFD_GETLK && command <= F_OFD_SETLKW);
    int64_t start = is_dup || is_lock ? drt_read_ticks() : 0;
    int result = real_fcntl(fd, command, argument);
    if (is_dup)
        count_dup(result, fd, start);
    else if (is_lock)
        drt_count_descriptor_operation(fd, META_LOCK_CALLS, false, start);
    else if (command == F_SETFL && result == 0)
        update_append_mode(fd, (intptr_t)argument & O_APPEND);
    return result;
}

#define WRAP_FCNTL(name) \
    WRAPPER(int, name, (int fd, int command, ...)) \
    { \
        va_list list; \
        va_start(list, command); \
        void *argument = va_arg(list, void *); \
        va_end(list); \
        return call_fcntl(REAL(name), fd, command, argument); \
    }

WRAP_FCNTL(fcntl)
WRAP_FCNTL(fcntl64)
