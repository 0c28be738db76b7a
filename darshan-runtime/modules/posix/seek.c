/* Wrappers of lseek. */
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/posix/metadata-calls.h"
#include "darshan-runtime/store/descriptors.h"

static off_t count_seek(off_t position, int fd, int64_t start)
{
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread = position >= 0 ? drt_begin_counting() : NULL;
    if (!thread)
        return position;
    struct drt_description *description = drt_get_description(thread, fd);
    if (description) {
        atomic_store_explicit(&description->position, position, memory_order_relaxed);
        drt_count_posix_call(thread, description->record, POSIX_SEEKS, span);
        DRT_TRACE(thread, description->record, DRT_EVENT_AT(POSIX, SEEK, 0, position, 0), span);
    }
    drt_end_counting(thread);
    return position;
}

#define WRAP_SEEK(name) \
    WRAPPER(off_t, name, (int fd, off_t offset, int whence)) \
    { \
        if (drt_is_descriptor_ignored(fd)) \
            return REAL(name)(fd, offset, whence); \
        int64_t start = drt_read_ticks(); \
        return count_seek(REAL(name)(fd, offset, whence), fd, start); \
    }

WRAP_SEEK(lseek)
WRAP_SEEK(lseek64)
