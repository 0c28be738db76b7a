/* Wrappers of mmap. They count file mappings and their sizes, but not the accesses to them. */
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/posix/metadata-calls.h"
#include "darshan-runtime/store/descriptors.h"

#include <sys/mman.h>

static void count_mapping(int fd, off_t offset, size_t size, int64_t start)
{
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return;
    struct drt_description *description = drt_get_description(thread, fd);
    struct dlog_record *meta_record =
        description ? drt_pin_related_record(thread, DLOG_META, description->record) : NULL;
    struct dlog_shard *shard = meta_record ? drt_get_shard(thread, meta_record) : NULL;
    if (shard)
        shard->words[META_BYTES_MAPPED].u += size;
    if (description) {
        drt_count_posix_call(thread, description->record, POSIX_MMAPS, span);
        DRT_TRACE(thread, description->record, DRT_EVENT_AT(POSIX, MAP, 0, offset, (int64_t)size), span);
    }
    drt_unpin_record(meta_record);
    drt_end_counting(thread);
}

#define WRAP_MMAP(name) \
    WRAPPER(void *, name, (void *address, size_t size, int protection, int flags, int fd, off_t offset)) \
    { \
        if (flags & MAP_ANONYMOUS || drt_is_descriptor_ignored(fd)) \
            return REAL(name)(address, size, protection, flags, fd, offset); \
        int64_t start = drt_read_ticks(); \
        void *result = REAL(name)(address, size, protection, flags, fd, offset); \
        if (result != MAP_FAILED) \
            count_mapping(fd, offset, size, start); \
        return result; \
    }

WRAP_MMAP(mmap)
WRAP_MMAP(mmap64)
