/* Wrappers of liburing. Applications consume completions with inline functions, which cannot be wrapped. A
 * transfer is therefore counted at submission with its requested size, and a read is truncated at the end of
 * the file. The time that is counted is the time spent in liburing, submitting or waiting. */
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/count/count.h"
#include "darshan-runtime/interpose/libraries.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/posix/read-write.h"
#include "darshan-runtime/modules/posix/user-memory.h"
#include "darshan-runtime/store/descriptors.h"
#include "darshan-runtime/store/handle-map.h"

DRT_RECOGNIZE_BY_SONAME(io_uring_submit, "liburing", 2, 2, "io_uring_", "__io_uring_");

/* The fields of the kernel's `struct io_uring_sqe` that are used here. Its layout is stable. */
struct submission_entry {
    uint8_t opcode, flags;
    uint16_t priority;
    int32_t fd;
    uint64_t offset, address;
    uint32_t length;
    char unused[16];
    uint32_t file_index; /* for a close of a registered file, its index plus 1 */
    char padding[16];
};

/* The fields of `struct io_uring` that are used here. Its layout is stable in liburing 2. */
struct ring {
    unsigned *head, *tail, *mask, *unused_pointers[4];
    struct submission_entry *entries;
    unsigned unsubmitted_start, unsubmitted_end;
    char unused_queue_fields[120];
    unsigned flags;
};

/* The values of IORING_OP_*, IOSQE_FIXED_FILE, IORING_SETUP_SQE128 and IORING_REGISTER_FILES_SKIP. */
enum {
    OP_READV = 1,
    OP_WRITEV = 2,
    OP_READ_FIXED = 4,
    OP_WRITE_FIXED = 5,
    OP_CLOSE = 19,
    OP_READ = 22,
    OP_WRITE = 23
};
enum { SQE_FIXED_FILE = 1, SETUP_SQE128 = 1 << 10, REGISTER_FILES_SKIP = -2 };

/* The file that an entry refers to. A registered file remains usable after its descriptor is closed. */
struct ring_file {
    struct dlog_record *record; /* null if the file is not recorded; pinned while it is registered */
    int fd;                     /* the file's descriptor; -1 if it has been closed or reused */
};

static struct drt_handle_map registered_files;

static uint64_t make_file_key(const struct ring *ring, unsigned index)
{
    return (uintptr_t)ring ^ (uint64_t)index << 44;
}

static struct ring_file get_entry_file(struct drt_thread *thread, const struct ring *ring,
                                       const struct submission_entry *entry)
{
    if (!(entry->flags & SQE_FIXED_FILE)) {
        const struct drt_description *description = drt_get_description(thread, entry->fd);
        return (struct ring_file){description ? description->record : NULL, entry->fd};
    }
    const struct ring_file *file = drt_handle_map_find(&registered_files, make_file_key(ring, entry->fd));
    if (!file)
        return (struct ring_file){NULL, -1};
    const struct drt_description *description = drt_find_description(file->fd);
    return (struct ring_file){file->record,
                              description && description->record == file->record ? file->fd : -1};
}

/* Returns the size of `file` in bytes, or INT64_MAX if it is unknown. */
static int64_t query_file_size(struct ring_file file)
{
    struct stat status;
    long failed = file.fd >= 0 ? dlog_sys_fstat(file.fd, &status)
                               : dlog_syscall(SYS_newfstatat, AT_FDCWD, file.record->name, &status, 0);
    return !failed && S_ISREG(status.st_mode) ? status.st_size : INT64_MAX;
}

static void count_entry(struct drt_thread *thread, const struct ring *ring,
                        const struct submission_entry *entry, int64_t now)
{
    int opcode = entry->opcode;
    bool is_read = opcode == OP_READV || opcode == OP_READ_FIXED || opcode == OP_READ;
    if (opcode == OP_CLOSE && !entry->file_index)
        drt_unpin_record(drt_unregister_descriptor(thread, entry->fd));
    if (!is_read && opcode != OP_WRITEV && opcode != OP_WRITE_FIXED && opcode != OP_WRITE)
        return;
    struct ring_file file = get_entry_file(thread, ring, entry);
    bool is_vectored = opcode == OP_READV || opcode == OP_WRITEV;
    if (!file.record ||
        (is_vectored && !drt_is_vector_readable((const struct iovec *)entry->address, entry->length)))
        return;
    struct drt_transfer transfer = {
        is_read ? DLOG_READ : DLOG_WRITE, entry->length, (int64_t)entry->offset, entry->address, {now, now}};
    struct drt_description *description = drt_find_description(file.fd);
    if (is_vectored)
        drt_describe_vector(&transfer, (const struct iovec *)entry->address, entry->length);
    if (transfer.offset < 0 && description) {
        description->flags |= DRT_POSITION_UNTRACKED;
        transfer.offset = dlog_syscall(SYS_lseek, file.fd, 0, SEEK_CUR);
    }
    transfer.offset = MAX(transfer.offset, 0);
    int64_t max_bytes = is_read ? query_file_size(file) - transfer.offset : INT64_MAX;
    if (transfer.bytes > max_bytes)
        transfer.bytes = MAX(max_bytes, 0);
    drt_count_async_transfer(thread, file.record, transfer);
    struct drt_async_state *state = drt_get_async_state(thread);
    if (!state)
        return;
    if (state->ring_record != file.record) {
        drt_unpin_record(state->ring_record);
        state->ring_record = drt_add_pin(file.record);
    }
    state->ring_direction = transfer.direction;
}

/* Returns the time after counting, which is the start time of the real call. */
static int64_t count_unsubmitted_entries(const struct ring *ring)
{
    struct drt_thread *thread =
        ring->unsubmitted_start != ring->unsubmitted_end ? drt_begin_counting() : NULL;
    if (thread) {
        int64_t now = drt_read_ticks();
        for (unsigned i = ring->unsubmitted_start; i != ring->unsubmitted_end; i++)
            count_entry(thread, ring, &ring->entries[(i & *ring->mask) << !!(ring->flags & SETUP_SQE128)],
                        now);
        drt_end_counting(thread);
    }
    return drt_read_ticks();
}

/* Attributes the duration of a liburing call to the file of the thread's last submitted transfer. */
static int count_ring_call_time(int result, int64_t start)
{
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return result;
    const struct drt_async_state *state = drt_get_async_state(thread);
    struct dlog_shard *shard = state && state->ring_record ? drt_get_shard(thread, state->ring_record) : NULL;
    if (shard) {
        int direction = state->ring_direction;
        drt_count_span(shard->words, POSIX_F_READ_START_TIMESTAMP + direction,
                       POSIX_F_READ_END_TIMESTAMP + direction, POSIX_F_READ_TIME + direction, span);
    }
    drt_end_counting(thread);
    return result;
}

/* The static runtime's wrappers are called with any release. liburing 2.0 added io_uring_free_probe, in the
 * object file of io_uring_queue_init, so that a weak reference finds it in a static link too. */
static bool has_known_ring_layout(void)
{
#ifdef DRT_STATIC
    extern char io_uring_free_probe[] __attribute__((weak));
    return (uintptr_t)io_uring_free_probe != 0;
#else
    return true;
#endif
}

#define WRAP_RING_CALL(name, submits, parameters, arguments) \
    LAZY_WRAPPER(int, name, (struct ring * ring UNPARENTHESIZE parameters)) \
    { \
        if (!has_known_ring_layout()) \
            return REAL(name)(ring UNPARENTHESIZE arguments); \
        int64_t start = (submits) ? count_unsubmitted_entries(ring) : drt_read_ticks(); \
        return count_ring_call_time(REAL(name)(ring UNPARENTHESIZE arguments), start); \
    }

// clang-format off
WRAP_RING_CALL(io_uring_submit,                  true,  (), ())
WRAP_RING_CALL(io_uring_submit_and_get_events,   true,  (), ())
WRAP_RING_CALL(io_uring_submit_and_wait,         true,  (, unsigned count), (, count))
WRAP_RING_CALL(io_uring_submit_and_wait_timeout, true,  (, void *cqe, unsigned count, void *timeout, void *signals),
                                                        (, cqe, count, timeout, signals))
WRAP_RING_CALL(__io_uring_get_cqe,               false, (, void *cqe, unsigned submit, unsigned count, void *signals),
                                                        (, cqe, submit, count, signals))
// clang-format on

#ifdef DRT_STATIC
/* Older releases lack these functions. They are in the object file of io_uring_submit. */
extern __typeof__(REAL(io_uring_submit_and_get_events)) REAL(io_uring_submit_and_get_events)
    __attribute__((weak));
extern __typeof__(REAL(io_uring_submit_and_wait_timeout)) REAL(io_uring_submit_and_wait_timeout)
    __attribute__((weak));
#endif

static void register_file(struct drt_thread *thread, uint64_t key, int fd)
{
    const struct drt_description *description = drt_get_description(thread, fd);
    struct ring_file *file = drt_handle_map_find(&registered_files, key);
    if (file)
        drt_unpin_record(file->record);
    else if (description)
        file = drt_handle_map_add(&registered_files, thread->process, key, sizeof *file);
    if (file)
        *file = (struct ring_file){description ? drt_add_pin(description->record) : NULL, fd};
}

static int register_files(int result, const struct ring *ring, unsigned first_index, const int *fds,
                          unsigned count)
{
    struct drt_thread *thread = result >= 0 && fds ? drt_begin_counting() : NULL;
    if (!thread)
        return result;
    for (unsigned i = 0; i < count; i++)
        if (fds[i] != REGISTER_FILES_SKIP)
            register_file(thread, make_file_key(ring, first_index + i), fds[i]);
    drt_end_counting(thread);
    return result;
}

LAZY_WRAPPER(int, io_uring_register_files, (struct ring * ring, const int *fds, unsigned count))
{
    return register_files(REAL(io_uring_register_files)(ring, fds, count), ring, 0, fds, count);
}

LAZY_WRAPPER(int, io_uring_register_files_update,
             (struct ring * ring, unsigned first_index, const int *fds, unsigned count))
{
    int updated_count = REAL(io_uring_register_files_update)(ring, first_index, fds, count);
    return register_files(updated_count, ring, first_index, fds, updated_count);
}
