/* Wrappers of the calls after which a descriptor number stops referring to its file. */
#include "darshan-runtime/count/count.h"
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/lustre/lustre.h"
#include "darshan-runtime/store/descriptors.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

/* Clears the slot of `fd`. Returns the pinned record in which the close is counted, or null. */
FLATTEN static NOINLINE struct dlog_record *prepare_close(int fd)
{
    const struct drt_slot *slot = drt_find_slot(fd);
    /* In a vfork child, close must disable counting, even if `slot` is empty. */
    bool needs_update = drt_tls.vfork_parent || (slot && (slot->description || drt_has_module_state(slot)));
    struct drt_thread *thread = needs_update ? drt_begin_state_change() : NULL;
    if (!thread)
        return NULL;
    const struct drt_description *description = drt_find_description(fd);
    if (description && !description->is_directory)
        drt_lustre_record_layout(thread, fd, description->record);
    struct dlog_record *record = drt_unregister_descriptor(thread, fd);
    drt_end_counting(thread);
    return record;
}

FLATTEN static int count_close(int result, struct dlog_record *record, int64_t start)
{
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return result;
    struct dlog_shard *shard = drt_get_shard(thread, record);
    if (shard) {
        drt_count_span(shard->words, POSIX_F_CLOSE_START_TIMESTAMP, POSIX_F_CLOSE_END_TIMESTAMP,
                       POSIX_F_META_TIME, span);
        drt_add_call_to_totals(&thread->posix, span.end - span.start);
        DRT_TRACE(thread, record, DRT_EVENT(POSIX, CLOSE, 0), span);
        drt_unpin_record(record);
    }
    drt_end_counting(thread);
    return result;
}

#define WRAP_CLOSE(name, parameters, arguments, fd) \
    WRAPPER(int, name, parameters) \
    { \
        struct dlog_record *record = prepare_close(fd); \
        if (!record) \
            return REAL(name) arguments; \
        int64_t start = drt_read_ticks(); \
        return count_close(REAL(name) arguments, record, start); \
    }

// clang-format off
WRAP_CLOSE(close,    (int fd),         (fd),        fd)
WRAP_CLOSE(closedir, (DIR *directory), (directory), directory ? dirfd(directory) : -1)
WRAP_CLOSE(pclose,   (FILE *file),     (file),      file->_fileno)
// clang-format on

#if __GLIBC_PREREQ(2, 34)
static void prepare_close_range(unsigned first_fd, unsigned last_fd)
{
    struct drt_thread *thread = drt_current.process ? drt_begin_state_change() : NULL;
    if (thread) {
        drt_unregister_descriptor_range(thread, first_fd, last_fd);
        drt_end_counting(thread);
    }
}

WRAPPER(int, close_range, (unsigned first_fd, unsigned last_fd, int flags))
{
    if (!(flags & CLOSE_RANGE_CLOEXEC))
        prepare_close_range(first_fd, last_fd);
    return REAL(close_range)(first_fd, last_fd, flags);
}

WRAPPER(void, closefrom, (int first_fd))
{
    prepare_close_range(first_fd > 0 ? first_fd : 0, UINT_MAX);
    REAL(closefrom)(first_fd);
}
#endif

/* Some libraries close descriptors by a raw system call, which leaves the slot occupied. Calls that create
 * other kinds of descriptors clear their slots, so that a pipe or socket is not counted as the previous file.
 */
#define WRAP_NONFILE(name, parameters, arguments, first_fd, second_fd) \
    WRAPPER(int, name, parameters) \
    { \
        int result = REAL(name) arguments; \
        if (result >= 0) { \
            drt_unpin_record(prepare_close(first_fd)); \
            drt_unpin_record(prepare_close(second_fd)); \
        } \
        return result; \
    }

// clang-format off
WRAP_NONFILE(pipe,           (int fds[2]), (fds), fds[0], fds[1])
WRAP_NONFILE(pipe2,          (int fds[2], int flags), (fds, flags), fds[0], fds[1])
WRAP_NONFILE(socketpair,     (int domain, int type, int protocol, int fds[2]), (domain, type, protocol, fds), fds[0], fds[1])
WRAP_NONFILE(socket,         (int domain, int type, int protocol), (domain, type, protocol), result, -1)
WRAP_NONFILE(accept,         (int fd, void *address, socklen_t *size), (fd, address, size), result, -1)
WRAP_NONFILE(accept4,        (int fd, void *address, socklen_t *size, int flags), (fd, address, size, flags), result, -1)
WRAP_NONFILE(eventfd,        (unsigned value, int flags), (value, flags), result, -1)
WRAP_NONFILE(signalfd,       (int fd, const void *signals, int flags), (fd, signals, flags), result, -1)
WRAP_NONFILE(timerfd_create, (int clock, int flags), (clock, flags), result, -1)
WRAP_NONFILE(inotify_init,   (void), (), result, -1)
WRAP_NONFILE(inotify_init1,  (int flags), (flags), result, -1)
WRAP_NONFILE(posix_openpt,   (int flags), (flags), result, -1)
WRAP_NONFILE(memfd_create,   (const char *name, unsigned flags), (name, flags), result, -1)
#if __GLIBC_PREREQ(2, 34) || !defined DRT_STATIC
WRAP_NONFILE(shm_open,       (const char *name, int flags, mode_t mode), (name, flags, mode), result, -1)
#endif
// clang-format on
