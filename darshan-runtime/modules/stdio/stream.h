/* The state of a FILE stream, and the functions with which the stdio wrappers count calls on it.
 *
 * The state is attached to the slot of the stream's descriptor, so it follows a redirection by dup2. Each
 * stream owns its shard: whatever serializes the calls on a FILE also serializes the updates of its counters.
 *
 * The byte counts are those that the application passes to or receives from the stream. glibc's inline getc
 * and putc make no call while the buffer can serve them. Each wrapper therefore first counts how far the
 * buffer pointers have moved since the previous wrapped call. */
#ifndef DARSHAN_RUNTIME_MODULES_STDIO_STREAM_H
#define DARSHAN_RUNTIME_MODULES_STDIO_STREAM_H

#include "darshan-runtime/libc/threads.h"
#include "darshan-runtime/store/descriptors.h"

#include <stdio.h>

struct drt_stream {
    FILE *file; /* the stream; null if this state is unused, and in the sentinel for unrecorded streams */
    FILE *fast_path_file;            /* equal to `file`, but null if every call must be traced */
    const char *counted_pointers[2]; /* the buffer's read and write pointers, up to which bytes are counted */
    dlog_word *words;
    struct dlog_record *record; /* the pinned STDIO record of the stream's file */
    int64_t position;
    int64_t synced_bytes[2];    /* the byte totals that `position` and the heat map include */
    int64_t inexact_call_count; /* calls since the last sync whose byte count is only a lower bound */
    /* Next entry of `drt_slot.stream_list`, for another FILE on the same descriptor. */
    struct drt_stream *_Atomic next;
    enum dlog_direction inexact_direction;
    bool shares_descriptor; /* Another FILE also moves the file position. */
    bool in_call; /* A wrapped call is in progress. In a static program, libc's inner calls reach wrappers
                     too. */
};

/* Returns the record of the most recent stream on the slot's descriptor, or null. */
static inline const struct dlog_record *drt_get_stream_record(const struct drt_slot *slot)
{
    const struct drt_stream *stream = slot->stream;
    return stream ? stream->record : NULL;
}

/* Brings the counters of every open stream up to date. If `may_lock` is false and the process has several
 * threads, it does nothing. */
void drt_sync_all_streams(bool may_lock);

ALWAYS_INLINE const char *drt_get_buffer_pointer(const FILE *file, enum dlog_direction direction)
{
    return direction == DLOG_READ ? file->_IO_read_ptr : file->_IO_write_ptr;
}

/* Returns how many bytes the buffer can supply or accept. It can be negative for line-buffered output. */
ALWAYS_INLINE ptrdiff_t drt_get_available_bytes(const FILE *file, enum dlog_direction direction)
{
    return (direction == DLOG_READ ? file->_IO_read_end : file->_IO_write_end) -
           drt_get_buffer_pointer(file, direction);
}

/* Stands for a transfer size that is not known before the call. It exceeds the size of every buffer. */
#define DRT_UNKNOWN_SIZE PTRDIFF_MAX

ALWAYS_INLINE void drt_count_stream_transfers(struct drt_stream *stream, enum dlog_direction direction,
                                              int64_t calls, int64_t bytes)
{
    stream->words[STDIO_READS + direction].i += calls;
    stream->words[STDIO_BYTES_READ - direction].i += bytes;
}

/* Returns the state of `file` if the stream is known, is not traced and needs no lock, and if its buffer
 * pointer has not moved since it was last counted. Otherwise returns null. */
ALWAYS_INLINE struct drt_stream *drt_find_fast_path_stream(FILE *file, enum dlog_direction direction,
                                                           bool is_locking_call)
{
    unsigned fd = file->_fileno;
    struct drt_stream *stream =
        likely(fd < DRT_LOW_SLOTS) ? atomic_load_explicit(&drt_current.slots[fd].stream, memory_order_acquire)
                                   : NULL;
    return likely(stream && stream->fast_path_file == file &&
                  (!is_locking_call || drt_is_single_threaded()) &&
                  stream->counted_pointers[direction] == drt_get_buffer_pointer(file, direction))
               ? stream
               : NULL;
}

/* If the buffer can serve a transfer of `bytes`, counts it before the real call and returns true. The wrapper
 * can then end in a tail call. */
ALWAYS_INLINE bool drt_precount_buffered_call(struct drt_stream *stream, enum dlog_direction direction,
                                              ptrdiff_t bytes)
{
    if (unlikely(bytes <= 0 || bytes > drt_get_available_bytes(stream->file, direction)))
        return false;
    stream->counted_pointers[direction] += bytes;
    drt_count_stream_transfers(stream, direction, 1, bytes);
    return true;
}

struct drt_stream_call {
    FILE *file;
    struct drt_stream *stream;
    bool locked;
    int64_t start;
    struct _pthread_cleanup_buffer cleanup;
};

enum drt_stream_call_flags {
    DRT_UNLOCKED = 0,
    DRT_LOCKING = 1,      /* The real function locks the stream. */
    DRT_CONTROL_CALL = 2, /* The call transfers no data, so it creates no record for a standard stream. */
};

/* Locks the stream if necessary, and counts the inline calls since the last wrapped one. Returns false if the
 * call must be forwarded without counting. Otherwise drt_release_stream or drt_start_timed_call must follow.
 */
bool drt_acquire_stream(struct drt_stream_call *call, FILE *file, enum drt_stream_call_flags flags);
/* Ends a call that was not timed. */
void drt_release_stream(struct drt_stream_call *call);

/* Starts the timer of a call that may make a system call, and installs a handler that unlocks the stream if
 * the thread is cancelled. drt_end_transfer_call or drt_end_control_call must end the call; both release the
 * stream. */
void drt_start_timed_call(struct drt_stream_call *call);
/* If `count_time` is false, the buffer served the call, and its time is counted only while tracing. */
void drt_end_transfer_call(struct drt_stream_call *call, enum dlog_direction direction, int64_t calls,
                           int64_t bytes, bool count_time);
/* `counter` is STDIO_SEEKS, STDIO_FLUSHES, or 0 for a call that has no counter. */
void drt_end_control_call(struct drt_stream_call *call, int counter);

/* Marks the byte count of the current call as a lower bound. The next sync corrects it from ftello. */
static inline void drt_mark_count_inexact(struct drt_stream *stream, enum dlog_direction direction)
{
    stream->inexact_call_count++;
    stream->inexact_direction = direction;
}

/* Binds the new stream `file` to the pinned `record`, and takes over the pin. If `record` is null, marks the
 * stream as unrecorded. Returns the stream's counters, or null. */
dlog_word *drt_register_stream(struct drt_thread *thread, FILE *file, struct dlog_record *record,
                               bool is_at_file_start);
/* Returns the pinned STDIO record of the file that is open as `fd`, or null. */
struct dlog_record *drt_pin_descriptor_stdio_record(struct drt_thread *thread, int fd);
/* Returns whether `file` has a descriptor. Memory streams leave `_fileno` uninitialized. */
bool drt_is_file_stream(const FILE *file);

/* Records that all bytes up to the current buffer pointers have been counted. */
static inline void drt_save_buffer_pointers(struct drt_stream *stream, const FILE *file)
{
    stream->counted_pointers[DLOG_READ] = file->_IO_read_ptr;
    stream->counted_pointers[DLOG_WRITE] = file->_IO_write_ptr;
}

/* Corrects inexact byte counts, and brings the position, the heat map and the trace up to date. */
void drt_sync_stream_counters(struct drt_stream_call *call);

#endif
