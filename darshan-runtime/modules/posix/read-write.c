/* Wrappers of read, write and their positioned and vectored variants. This is the hot path. */
#include "darshan-runtime/modules/posix/read-write.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/count/count.h"
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/posix/metadata-calls.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/store/descriptors.h"

static const struct dlog_counter_indices posix_indices = DLOG_POSIX_INDICES;

/* An alignment is nearly always a power of two, for which a mask replaces the division. */
ALWAYS_INLINE bool is_unaligned(uint64_t value, uint64_t alignment)
{
    return likely(!(alignment & (alignment - 1))) ? value & (alignment - 1) : value % alignment;
}

/* Updates the counters that depend on the transfer's size, file offset and buffer address. */
ALWAYS_INLINE void count_access_pattern(struct drt_thread *thread, struct dlog_shard *shard,
                                        const struct drt_transfer *transfer, int64_t offset,
                                        int64_t block_size)
{
    const enum dlog_direction direction = transfer->direction;
    const int64_t bytes = transfer->bytes, previous_last_byte = shard->last_byte[direction],
                  last_byte = offset + bytes - 1;
    dlog_word *words = shard->words;
    words[POSIX_READS + direction].i++;
    words[POSIX_FILE_NOT_ALIGNED].i += is_unaligned(offset, block_size);
    words[POSIX_MEM_NOT_ALIGNED].i += is_unaligned(transfer->address, drt_settings.buffer_alignment);
    shard->last_byte[direction] = last_byte;
    drt_count_bytes(&posix_indices, shard, direction, bytes);
    thread->posix.bytes[direction] += bytes;
    /* The updates below avoid branches, which random offsets would make unpredictable. */
    int64_t max_byte = words[POSIX_MAX_BYTE_READ + direction].i, candidate = bytes ? last_byte : 0;
    words[POSIX_MAX_BYTE_READ + direction].i = candidate > max_byte ? candidate : max_byte;
    drt_count_frequency(thread, shard, DRT_TOP_SIZES, posix_indices.sizes, bytes);
    int64_t gap = offset - previous_last_byte - 1;
    if (likely(!gap)) {
        words[POSIX_SEQ_READS + direction].i++;
        words[POSIX_CONSEC_READS + direction].i++;
    } else {
        words[POSIX_SEQ_READS + direction].i += gap > 0;
        drt_count_frequency(thread, shard, DRT_TOP_STRIDES, posix_indices.strides,
                            gap & -(int64_t)((gap > 0) & (previous_last_byte != 0)));
    }
}

ALWAYS_INLINE void count_duration(struct drt_thread *thread, struct dlog_shard *shard,
                                  const struct drt_transfer *transfer, int64_t ticks)
{
    drt_count_transfer_time(&posix_indices, shard, transfer->direction, transfer->bytes, transfer->span,
                            ticks);
    drt_add_call_to_totals(&thread->posix, ticks);
    drt_add_to_heatmap(thread, DLOG_AT_POSIX, transfer->direction, transfer->bytes, transfer->span);
}

/* Returns the offset of the file's last `bytes` bytes, or `fallback` if the file is shorter or fstat fails.
 */
static int64_t query_append_offset(int fd, int64_t bytes, int64_t fallback)
{
    struct stat status;
    return dlog_sys_fstat(fd, &status) == 0 && status.st_size >= bytes ? status.st_size - bytes : fallback;
}

/* Returns the file offset at which a completed transfer started, and advances the tracked position. */
static int64_t resolve_offset(struct drt_thread *thread, struct drt_description *description, int fd,
                              const struct drt_transfer *transfer)
{
    unsigned flags = description->flags;
    bool is_append = flags & DRT_APPEND_MODE && transfer->direction == DLOG_WRITE;
    /* On Linux, pwrite ignores its offset and appends if the file was opened with O_APPEND. */
    if (transfer->offset != DRT_CURRENT_POSITION)
        return is_append ? query_append_offset(fd, transfer->bytes, transfer->offset) : transfer->offset;
    if (flags & (DRT_POSITION_UNTRACKED | DRT_APPEND_MODE)) {
        long position = dlog_syscall(SYS_lseek, fd, 0, SEEK_CUR);
        if (position >= transfer->bytes)
            return position - transfer->bytes;
    }
    if (description->owner != thread && !(flags & DRT_POSITION_MULTITHREADED))
        description->flags |= DRT_POSITION_MULTITHREADED;
    return atomic_fetch_add_explicit(&description->position, transfer->bytes, memory_order_relaxed);
}

static void trace_transfer(struct drt_thread *thread, const struct dlog_record *record,
                           const struct drt_transfer *transfer, int64_t offset, unsigned flags, int error)
{
    bool failed = transfer->bytes < 0;
    flags |= transfer->offset == DRT_CURRENT_POSITION ? 0 : DLOG_POSITIONED;
    drt_add_event(thread, record,
                  &(struct drt_event){DLOG_KIND(DLOG_AT_POSIX, transfer->direction, flags),
                                      failed ? error : 0, offset, failed ? 0 : transfer->bytes},
                  transfer->span);
}

bool (*drt_transfer_observer)(int fd, const struct drt_transfer *transfer);

/* This function is called from unlikely branches. Without `hot`, the compiler would optimize it for size. */
__attribute__((hot)) FLATTEN void drt_count_transfer(int fd, const struct drt_transfer *transfer)
{
    if (unlikely(drt_transfer_observer) && drt_transfer_observer(fd, transfer))
        return;
    if (transfer->bytes < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    struct drt_thread *thread = drt_begin_counting();
    if (!thread) {
        if (drt_is_disabled() && (unsigned)fd < DRT_LOW_SLOTS)
            drt_current.slots[fd].description = DRT_IGNORED_DESCRIPTION;
        return;
    }
    struct drt_description *description = drt_get_description(thread, fd);
    struct dlog_shard *shard;
    int64_t offset = transfer->offset;
    if (!description) {
        thread->ignored_bytes[transfer->direction] += transfer->bytes > 0 ? transfer->bytes : 0;
    } else if (transfer->bytes < 0) {
        drt_count_meta_operation(thread, description->record, META_FAILED_TRANSFER_CALLS, transfer->span);
    } else if ((shard = drt_get_shard(thread, description->record))) {
        count_access_pattern(thread, shard, transfer,
                             offset = resolve_offset(thread, description, fd, transfer),
                             description->block_size);
        count_duration(thread, shard, transfer, transfer->span.end - transfer->span.start);
    }
    if (description && drt_is_tracing_transfers)
        trace_transfer(thread, description->record, transfer, offset, 0, thread->saved_errno ?: EIO);
    drt_end_counting(thread);
}

void drt_count_async_transfer(struct drt_thread *thread, struct dlog_record *record,
                              struct drt_transfer transfer)
{
    struct dlog_shard *shard = drt_get_shard(thread, record);
    struct drt_async_state *state = drt_get_async_state(thread);
    struct drt_span exclusive = transfer.span;
    if (state) {
        exclusive.start = MIN(MAX(exclusive.start, state->last_transfer_end), exclusive.end);
        state->last_transfer_end = exclusive.end;
    }
    if (drt_is_tracing_transfers)
        trace_transfer(thread, record, &transfer, transfer.offset, DLOG_NONBLOCKING, EIO);
    if (transfer.bytes < 0) {
        drt_count_meta_operation(thread, record, META_FAILED_TRANSFER_CALLS, exclusive);
    } else if (shard) {
        count_access_pattern(thread, shard, &transfer, transfer.offset,
                             record->block_size > 0 ? record->block_size : 1);
        count_duration(thread, shard, &transfer, exclusive.end - exclusive.start);
    }
}

/* Counts the two common cases inline: a call with an explicit offset, and a call at a position that only the
 * opening thread moves. All others go to drt_count_transfer. The slot is read after the real call, because a
 * signal handler may have closed the descriptor or forked during it. */
ALWAYS_INLINE ssize_t count_transfer_fast_path(int fd, enum dlog_direction direction, ssize_t result,
                                               const void *buffer, bool has_offset, int64_t offset,
                                               int64_t start)
{
    struct drt_transfer transfer = {direction, result, offset, (uintptr_t)buffer, drt_end_span(start)};
    struct drt_thread *thread = drt_tls.self;
    struct drt_description *description = (unsigned)fd < DRT_LOW_SLOTS ? drt_find_description(fd) : NULL;
    struct dlog_shard *shard = NULL;
    if (likely(description && !thread->busy && result >= 0 &&
               !(atomic_load_explicit(&description->flags, memory_order_relaxed) &
                 (has_offset ? DRT_APPEND_MODE | DRT_TRACED : ~0U))))
        shard = likely(description->owner == thread) ? description->shard
                : has_offset                         ? drt_find_cached_shard(thread, description->record)
                                                     : NULL;
    if (unlikely(!shard)) {
        /* Passing the address of a copy lets the fast path keep `transfer` in registers. */
        struct drt_transfer copy = transfer;
        drt_count_transfer(fd, &copy);
        return result;
    }
    drt_set_busy(thread, true);
    if (!has_offset) {
        offset = atomic_load_explicit(&description->position, memory_order_relaxed);
        atomic_store_explicit(&description->position, offset + result, memory_order_relaxed);
    }
    count_access_pattern(thread, shard, &transfer, offset, description->block_size);
    count_duration(thread, shard, &transfer, transfer.span.end - start);
    drt_set_busy(thread, false);
    return result;
}

static NOINLINE void count_ignored_bytes_slow_path(enum dlog_direction direction, size_t bytes)
{
    struct drt_thread *thread = drt_is_disabled() ? NULL : drt_begin_counting();
    if (thread) {
        thread->ignored_bytes[direction] += bytes;
        drt_end_counting(thread);
    }
}

/* The byte totals in /proc/self/io include pipes and sockets. The bytes of ignored descriptors are summed, so
 * that the report does not mistake them for file I/O that bypassed the wrappers. */
ALWAYS_INLINE ssize_t count_ignored_bytes(enum dlog_direction direction, ssize_t result)
{
    struct drt_thread *thread = drt_tls.self;
    if (unlikely(thread == &drt_null_thread))
        count_ignored_bytes_slow_path(direction, result > 0 ? result : 0);
    else
        thread->ignored_bytes[direction] += result > 0 ? result : 0;
    return result;
}

/* Counts a write to an ignored descriptor before the call, and returns whether it did. The wrapper can then
 * end in a tail call, which saves a mispredicted return after the system call. A write is nearly always
 * complete. */
ALWAYS_INLINE bool precount_ignored_write(enum dlog_direction direction, size_t size)
{
    struct drt_thread *thread = drt_tls.self;
    if (direction != DLOG_WRITE || !size || thread == &drt_null_thread)
        return false;
    thread->ignored_bytes[direction] += size;
    return true;
}

void drt_describe_vector(struct drt_transfer *transfer, const struct iovec *vector, size_t count)
{
    transfer->bytes = 0;
    transfer->address = 0;
    for (size_t i = 0; vector && i < count && i < UIO_MAXIOV; i++) {
        transfer->bytes += (int64_t)(vector[i].iov_len & INT_MAX);
        if (is_unaligned((uintptr_t)vector[i].iov_base, drt_settings.buffer_alignment ?: 1))
            transfer->address = (uintptr_t)vector[i].iov_base;
    }
}

ALWAYS_INLINE ssize_t count_vectored_transfer(int fd, enum dlog_direction direction, ssize_t result,
                                              const struct iovec *vector, int count, int64_t offset,
                                              int64_t start)
{
    struct drt_transfer transfer;
    drt_describe_vector(&transfer, vector, result >= 0 ? count : 0);
    return count_transfer_fast_path(fd, direction, result, (const void *)transfer.address,
                                    offset != DRT_CURRENT_POSITION, offset, start);
}

/* Returns the offset to count for a completed write with RWF_APPEND. */
static COLD int64_t resolve_rwf_append_offset(int fd, int64_t offset, ssize_t result)
{
    struct drt_description *description = drt_find_description(fd);
    if (offset != DRT_CURRENT_POSITION)
        return result > 0 ? query_append_offset(fd, result, offset) : offset;
    if (description)
        description->flags |= DRT_POSITION_UNTRACKED;
    return offset;
}

/* If a thread alternates among many files, their counters are rarely in the CPU cache. The prefetch overlaps
 * the cache misses with the system call. */
ALWAYS_INLINE void prefetch_counters(int fd)
{
    const struct drt_description *description;
    if (likely(fd == drt_tls.last_fd) || (unsigned)fd >= DRT_LOW_SLOTS ||
        !(description = drt_find_description(fd)))
        return;
    drt_tls.last_fd = fd;
    drt_prefetch_range(description->shard, sizeof(struct dlog_shard) + POSIX_WORDS * sizeof(dlog_word));
}

/* `size` is the requested byte count, or 0 if it is not a parameter. `count_call` counts and returns
 * `result`. */
#define WRAP_TRANSFER(name, direction, size, parameters, arguments, count_call) \
    DECLARE_REAL(ssize_t, name, parameters); \
    static NOINLINE ssize_t call_timed_##name parameters \
    { \
        prefetch_counters(fd); \
        int64_t start = drt_read_ticks(); \
        ssize_t result = REAL(name) arguments; \
        return count_call; \
    } \
    static NOINLINE ssize_t call_untimed_##name parameters \
    { \
        return count_ignored_bytes(direction, REAL(name) arguments); \
    } \
    DEFINE_WRAPPER(ssize_t, name, parameters) \
    { \
        if (!drt_is_descriptor_ignored(fd)) \
            return call_timed_##name arguments; \
        return REAL_IS_RESOLVED(name) && precount_ignored_write(direction, size) \
                   ? REAL(name) arguments \
                   : call_untimed_##name arguments; \
    }

/* `parameters` and `arguments` are those that follow the first three. */
#define WRAP_SCALAR(name, direction, has_offset, file_offset, parameters, arguments) \
    WRAP_TRANSFER(name, direction, size, (int fd, void *buffer, size_t size UNPARENTHESIZE parameters), \
                  (fd, buffer, size UNPARENTHESIZE arguments), \
                  count_transfer_fast_path(fd, direction, result, buffer, has_offset, file_offset, start))
#define WRAP_VECTORED(name, direction, file_offset, parameters, arguments) \
    WRAP_TRANSFER(name, direction, 0, \
                  (int fd, const struct iovec *vector, int count UNPARENTHESIZE parameters), \
                  (fd, vector, count UNPARENTHESIZE arguments), \
                  count_vectored_transfer(fd, direction, result, vector, count, file_offset, start))

// clang-format off
WRAP_SCALAR(read,          DLOG_READ,  false, DRT_CURRENT_POSITION, (), ())
WRAP_SCALAR(write,         DLOG_WRITE, false, DRT_CURRENT_POSITION, (), ())
WRAP_SCALAR(__read_chk,    DLOG_READ,  false, DRT_CURRENT_POSITION, (, size_t capacity), (, capacity))
WRAP_SCALAR(pread,         DLOG_READ,  true,  offset, (, off_t offset), (, offset))
WRAP_SCALAR(pread64,       DLOG_READ,  true,  offset, (, off_t offset), (, offset))
WRAP_SCALAR(pwrite,        DLOG_WRITE, true,  offset, (, off_t offset), (, offset))
WRAP_SCALAR(pwrite64,      DLOG_WRITE, true,  offset, (, off_t offset), (, offset))
WRAP_SCALAR(__pread_chk,   DLOG_READ,  true,  offset, (, off_t offset, size_t capacity), (, offset, capacity))
WRAP_SCALAR(__pread64_chk, DLOG_READ,  true,  offset, (, off_t offset, size_t capacity), (, offset, capacity))

WRAP_VECTORED(readv,       DLOG_READ,  DRT_CURRENT_POSITION, (), ())
WRAP_VECTORED(writev,      DLOG_WRITE, DRT_CURRENT_POSITION, (), ())
WRAP_VECTORED(preadv,      DLOG_READ,  offset, (, off_t offset), (, offset))
WRAP_VECTORED(preadv64,    DLOG_READ,  offset, (, off_t offset), (, offset))
WRAP_VECTORED(pwritev,     DLOG_WRITE, offset, (, off_t offset), (, offset))
WRAP_VECTORED(pwritev64,   DLOG_WRITE, offset, (, off_t offset), (, offset))
/* For these calls, an offset of -1 selects the current position. That value equals DRT_CURRENT_POSITION. */
WRAP_VECTORED(preadv2,     DLOG_READ,  offset, (, off_t offset, int flags), (, offset, flags))
WRAP_VECTORED(preadv64v2,  DLOG_READ,  offset, (, off_t offset, int flags), (, offset, flags))
WRAP_VECTORED(pwritev2,    DLOG_WRITE, flags & RWF_APPEND ? resolve_rwf_append_offset(fd, offset, result) : offset,
                                       (, off_t offset, int flags), (, offset, flags))
WRAP_VECTORED(pwritev64v2, DLOG_WRITE, flags & RWF_APPEND ? resolve_rwf_append_offset(fd, offset, result) : offset,
                                       (, off_t offset, int flags), (, offset, flags))
// clang-format on
