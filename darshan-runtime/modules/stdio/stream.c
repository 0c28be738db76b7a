#include "darshan-runtime/modules/stdio/stream.h"
#include "darshan-log/base/debug-tools.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/count/count.h"
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/process/module.h"
#include "darshan-runtime/process/sandbox.h"
#include "darshan-runtime/store/path-names.h"

#include <string.h>

/* glibc exports these symbols, but its headers do not declare them. */
DLOG_GLIBC_ONLY extern FILE *_IO_list_all;
DLOG_GLIBC_ONLY void _IO_list_lock(void);
DLOG_GLIBC_ONLY void _IO_list_unlock(void);
/* The values of glibc's _IO_IS_FILEBUF, _IO_IS_APPENDING and _IO_USER_LOCK, which are bits of `FILE._flags`.
 */
enum { FILE_HAS_DESCRIPTOR = 0x2000, FILE_IS_APPENDING = 0x1000, FILE_IS_LOCKED_BY_CALLER = 0x8000 };

enum { MAX_STREAMS_PER_DESCRIPTOR = 8 };

static const struct dlog_counter_indices stdio_indices = {DLOG_TIME_INDICES(STDIO),
                                                          DLOG_MAX_BYTE_INDICES(STDIO)};

static struct drt_stream unrecorded_stream;

bool drt_is_file_stream(const FILE *file)
{
    return file && file->_flags & FILE_HAS_DESCRIPTOR && file->_fileno >= 0;
}

/* Helgrind and DRD do not recognize libc's stream locks, and would report every read of a FILE as a race. The
 * exclusion ends when the memory is freed. */
static void exclude_from_race_detection(const void *object, size_t size)
{
    if (unlikely(drt_is_under_valgrind) && object)
        dlog_exclude_from_race_detection(object, size);
}

/* Counts one inline getc or putc call for each byte by which a buffer pointer has advanced. If libc has
 * flushed the buffer in the meantime, the buffer's entire content was written after the flush. */
static void count_inline_calls(struct drt_stream *stream, const FILE *file)
{
    const char *read_start = stream->counted_pointers[DLOG_READ],
               *write_start = stream->counted_pointers[DLOG_WRITE];
    if (read_start == file->_IO_read_ptr && write_start == file->_IO_write_ptr)
        return;
    if (read_start >= file->_IO_read_base && read_start < file->_IO_read_ptr && file->_mode <= 0)
        drt_count_stream_transfers(stream, DLOG_READ, file->_IO_read_ptr - read_start,
                                   file->_IO_read_ptr - read_start);
    if (write_start < file->_IO_write_base || write_start > file->_IO_write_ptr)
        write_start = file->_IO_write_base;
    if (file->_mode <= 0)
        drt_count_stream_transfers(stream, DLOG_WRITE, file->_IO_write_ptr - write_start,
                                   file->_IO_write_ptr - write_start);
    drt_save_buffer_pointers(stream, file);
}

/* Computes the stream's position from the descriptor and the buffer, because ftello can flush the stream. */
static int64_t compute_position(const FILE *file)
{
    struct stat status;
    int64_t position =
        file->_flags & FILE_IS_APPENDING || dlog_syscall(SYS_fcntl, file->_fileno, F_GETFL) & O_APPEND
            ? (dlog_sys_fstat(file->_fileno, &status) == 0 ? status.st_size : 0)
            : dlog_syscall(SYS_lseek, file->_fileno, 0, SEEK_CUR);
    position += (file->_IO_write_ptr - file->_IO_write_base) - drt_get_available_bytes(file, DLOG_READ);
    return MAX(position, 0);
}

static int64_t get_unsynced_bytes(const struct drt_stream *stream, enum dlog_direction direction)
{
    return stream->words[stdio_indices.bytes[direction]].i - stream->synced_bytes[direction];
}

/* Adds the bytes counted since the last sync to the position and the maximum offset. If `thread` is not null,
 * also adds them to the heat map and the trace. */
static void apply_unsynced_bytes(struct drt_thread *thread, struct drt_stream *stream, struct drt_span span)
{
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        dlog_word *max_byte = &stream->words[stdio_indices.max_byte[direction]];
        int64_t bytes = get_unsynced_bytes(stream, direction);
        if (!bytes)
            continue;
        stream->synced_bytes[direction] += bytes;
        if (thread && bytes > 0)
            DRT_TRACE(
                thread, stream->record,
                ((struct drt_event){DLOG_KIND(DLOG_AT_STDIO, direction, 0), 0, stream->position, bytes}),
                span);
        stream->position += bytes;
        max_byte->i = MAX(stream->position - 1, max_byte->i);
        if (thread && thread->process->state_file)
            drt_add_to_heatmap(thread, DLOG_AT_STDIO, direction, bytes, span);
    }
}

static void sync_position(struct drt_stream *stream, struct drt_span span)
{
    struct drt_thread *thread = drt_begin_counting();
    if (thread && unlikely(stream->shares_descriptor)) {
        int64_t start = compute_position(stream->file) - get_unsynced_bytes(stream, DLOG_READ) -
                        get_unsynced_bytes(stream, DLOG_WRITE);
        stream->position = MAX(start, 0);
    }
    apply_unsynced_bytes(thread, stream, span);
    if (thread)
        drt_end_counting(thread);
}

static bool has_unsynced_bytes(const struct drt_stream *stream)
{
    return get_unsynced_bytes(stream, DLOG_READ) || get_unsynced_bytes(stream, DLOG_WRITE);
}

static int64_t query_position(FILE *file)
{
    int saved_errno = errno;
    int64_t position = drt_has_stopped ? -1 : ftello(file);
    errno = saved_errno;
    return position;
}

/* Adds the bytes that inexact calls missed, as the difference between the real and the expected position. A
 * wide character is counted as 1 byte and occupies at most 6. On an output stream, a difference of more than
 * 5 times the counted bytes is therefore caused by another process, and is ignored. */
static void correct_inexact_count(struct drt_stream *stream, FILE *file)
{
    enum dlog_direction direction = stream->inexact_direction;
    int64_t counted = stream->words[stdio_indices.bytes[direction]].i;
    int64_t missed = stream->shares_descriptor
                         ? 0
                         : query_position(file) - stream->position - get_unsynced_bytes(stream, direction);
    if (missed > 0 && (direction == DLOG_READ || missed <= 5 * counted))
        drt_count_stream_transfers(stream, direction, 0, missed);
    stream->inexact_call_count = 0;
}

void drt_sync_stream_counters(struct drt_stream_call *call)
{
    struct drt_stream *stream = call->stream;
    if (stream->inexact_call_count)
        correct_inexact_count(stream, call->file);
    if (has_unsynced_bytes(stream))
        sync_position(stream, drt_end_span(drt_read_ticks()));
}

/* Syncs the counters of `stream`, unpins its record, and marks it as unused. */
static void unregister_stream(struct drt_thread *thread, struct drt_stream *stream)
{
    if (!stream->file)
        return;
    /* Only the standard streams are safe to read: any other FILE may have been freed without a wrapped call.
     */
    if (drt_is_single_threaded() && !stream->in_call &&
        (stream->file == stdin || stream->file == stdout || stream->file == stderr))
        count_inline_calls(stream, stream->file);
    stream->file = stream->fast_path_file = NULL;
    if (has_unsynced_bytes(stream))
        apply_unsynced_bytes(thread, stream, drt_end_span(drt_read_ticks()));
    drt_unpin_record(stream->record);
}

static NOINLINE void unregister_slot_streams(struct drt_thread *thread, struct drt_slot *slot)
{
    if (atomic_exchange(&slot->stream, NULL))
        for (struct drt_stream *stream = slot->stream_list; stream; stream = stream->next)
            unregister_stream(thread, stream);
}

/* Returns a drt_stream of this descriptor to reuse: an unused one, the one whose FILE had the same address,
 * or the last one if the list is at its maximum length. Returns null if memory is exhausted. */
static struct drt_stream *allocate_stream(struct drt_thread *thread, struct drt_slot *slot, const FILE *file)
{
    struct drt_stream *stream =
        slot->stream_list ?: (slot->stream_list = drt_allocate_memory(thread->process, sizeof *stream));
    for (int count = 1; stream && stream->file && stream->file != file && count < MAX_STREAMS_PER_DESCRIPTOR;
         count++) {
        stream->shares_descriptor = true;
        if (!stream->next)
            stream->next = drt_allocate_memory(thread->process, sizeof *stream);
        stream = stream->next;
    }
    if (stream)
        unregister_stream(thread, stream);
    return stream;
}

dlog_word *drt_register_stream(struct drt_thread *thread, FILE *file, struct dlog_record *record,
                               bool is_at_file_start)
{
    exclude_from_race_detection(file, sizeof(FILE));
    struct drt_slot *slot = drt_get_writable_slot(thread, file->_fileno);
    struct drt_stream *stream = slot && record ? allocate_stream(thread, slot, file) : NULL;
    struct dlog_shard *shard = stream ? drt_get_owner_shard(thread->process, record, stream) : NULL;
    if (!shard) {
        drt_unpin_record(record);
        if (slot) {
            unregister_slot_streams(thread, slot);
            slot->stream = &unrecorded_stream;
        }
        return NULL;
    }
    stream->words = shard->words;
    stream->record = record;
    stream->position = is_at_file_start && !(file->_flags & FILE_IS_APPENDING) ? 0 : compute_position(file);
    stream->synced_bytes[DLOG_READ] = shard->words[STDIO_BYTES_READ].i;
    stream->synced_bytes[DLOG_WRITE] = shard->words[STDIO_BYTES_WRITTEN].i;
    stream->inexact_call_count = 0;
    stream->in_call = false;
    stream->shares_descriptor = stream != slot->stream_list;
    drt_save_buffer_pointers(stream, file);
    stream->file = file;
    stream->fast_path_file = drt_is_tracing_all_calls ? NULL : file;
    atomic_store_explicit(&slot->stream, stream, memory_order_release);
    struct drt_description *description = drt_find_description(file->_fileno);
    if (description)
        description->flags |= DRT_POSITION_UNTRACKED;
    return shard->words;
}

struct dlog_record *drt_pin_descriptor_stdio_record(struct drt_thread *thread, int fd)
{
    const struct drt_description *description = drt_find_description(fd);
    return drt_pin_record(thread, DLOG_STDIO,
                          description && !description->record->is_aggregate
                              ? drt_get_record_name(description->record)
                              : drt_query_descriptor_name(thread, fd));
}

/* Registers a stream whose open no wrapper has seen, such as stdout. */
static void identify_stream(struct drt_thread *thread, FILE *file, enum drt_stream_call_flags flags)
{
    static const char standard_names[][9] = {"<STDIN>", "<STDOUT>", "<STDERR>"};
    int fd = file->_fileno;
    if (drt_tls.recording_suspended || (flags & DRT_CONTROL_CALL && fd <= STDERR_FILENO))
        return;
    struct dlog_record *record = drt_pin_descriptor_stdio_record(thread, fd);
    bool is_standard = !record && fd <= STDERR_FILENO;
    if (is_standard)
        record = drt_pin_record(thread, DLOG_STDIO,
                                (struct drt_name){standard_names[fd], strlen(standard_names[fd])});
    dlog_word *words = drt_register_stream(thread, file, record, is_standard);
    if (words && is_standard)
        words[STDIO_OPENS].i = 1;
}

/* Returns the state of `file`, &unrecorded_stream, or null. `slot->stream` is the most recently registered
 * stream of the descriptor, so only that one uses the fast path. The others are found in the slot's list. */
static struct drt_stream *find_stream(const FILE *file)
{
    const struct drt_slot *slot = drt_find_slot(file->_fileno);
    struct drt_stream *stream = slot ? atomic_load_explicit(&slot->stream, memory_order_acquire) : NULL;
    if (likely(!stream || stream->file == file || stream == &unrecorded_stream))
        return stream;
    for (stream = slot->stream_list; stream && stream->file != file;)
        stream = stream->next;
    return stream;
}

void drt_release_stream(struct drt_stream_call *call)
{
    if (call->locked)
        funlockfile(call->file);
}

bool drt_acquire_stream(struct drt_stream_call *call, FILE *file, enum drt_stream_call_flags flags)
{
    if (!drt_is_file_stream(file)) {
        exclude_from_race_detection(file, sizeof(FILE));
        return false;
    }
    if (find_stream(file) == &unrecorded_stream)
        return false;
    call->file = file;
    call->locked =
        flags & DRT_LOCKING && !drt_is_single_threaded() && !(file->_flags & FILE_IS_LOCKED_BY_CALLER);
    if (call->locked)
        flockfile(file);
    struct drt_stream *stream = find_stream(file);
    struct drt_thread *thread;
    if (unlikely(!stream || stream->file != file) && (thread = drt_begin_counting())) {
        identify_stream(thread, file, flags);
        drt_end_counting(thread);
        stream = find_stream(file);
    }
    if (unlikely(!stream || stream->file != file || stream->in_call)) {
        drt_release_stream(call);
        return false;
    }
    count_inline_calls(stream, file);
    call->stream = stream;
    return true;
}

static void clean_up_timed_call(void *context)
{
    struct drt_stream_call *call = context;
    drt_save_buffer_pointers(call->stream, call->file);
    call->stream->in_call = false;
    drt_release_stream(call);
}

void drt_start_timed_call(struct drt_stream_call *call)
{
    /* In a trace, the preceding inline calls get a separate event. */
    if (drt_is_tracing_all_calls && has_unsynced_bytes(call->stream))
        sync_position(call->stream, drt_end_span(drt_read_ticks()));
    call->stream->in_call = true;
    drt_pthread.push_cleanup(&call->cleanup, clean_up_timed_call, call);
    call->start = drt_read_ticks();
}

void drt_end_transfer_call(struct drt_stream_call *call, enum dlog_direction direction, int64_t calls,
                           int64_t bytes, bool count_time)
{
    struct drt_stream *stream = call->stream;
    drt_count_stream_transfers(stream, direction, calls, bytes);
    if (count_time || drt_is_tracing_all_calls) {
        struct drt_span span = drt_end_span(call->start);
        drt_count_span(stream->words, stdio_indices.first_timestamp[direction],
                       stdio_indices.last_timestamp[direction], stdio_indices.time[direction], span);
        sync_position(stream, span);
        /* The call may have allocated the buffer, which the wrapper of fgets reads. */
        exclude_from_race_detection(call->file->_IO_buf_base,
                                    call->file->_IO_buf_end - call->file->_IO_buf_base);
    }
    drt_pthread.pop_cleanup(&call->cleanup, true);
}

void drt_end_control_call(struct drt_stream_call *call, int counter)
{
    struct drt_stream *stream = call->stream;
    struct drt_span span = drt_end_span(call->start);
    if (counter)
        stream->words[counter].i++;
    if (counter == STDIO_FLUSHES) {
        drt_count_span(stream->words, stdio_indices.first_timestamp[DLOG_WRITE],
                       stdio_indices.last_timestamp[DLOG_WRITE], STDIO_F_WRITE_TIME, span);
    } else if (counter == STDIO_SEEKS) {
        drt_count_time(stream->words, STDIO_F_META_TIME, span);
        int64_t position = query_position(call->file);
        stream->position = position >= 0 ? position : stream->position;
    }
    if (counter && drt_is_tracing_all_calls)
        drt_add_event_for_current_thread(stream->record,
                                         counter == STDIO_SEEKS
                                             ? DRT_EVENT_AT(STDIO, SEEK, 0, stream->position, 0)
                                             : DRT_EVENT(STDIO, SYNC, 0),
                                         span);
    drt_pthread.pop_cleanup(&call->cleanup, true);
}

/* Walks libc's list of streams, which contains exactly the FILEs that still exist. A stream that another
 * thread has locked is skipped. */
void drt_sync_all_streams(bool may_lock)
{
    bool is_threaded = !drt_is_single_threaded();
    if (!drt_current.process || (is_threaded && !may_lock))
        return;
    if (is_threaded)
        _IO_list_lock();
    exclude_from_race_detection(&_IO_list_all, sizeof(FILE *));
    for (FILE *file = _IO_list_all; file; file = file->_chain) {
        exclude_from_race_detection(file, sizeof(FILE));
        /* fopen adds a stream to the list before it sets this field. Any value is harmless here. */
        dlog_mark_memory_defined(&file->_fileno, sizeof file->_fileno);
        struct drt_stream_call call = {.file = file,
                                       .stream = drt_is_file_stream(file) ? find_stream(file) : NULL};
        if (!call.stream || call.stream->file != file || (is_threaded && ftrylockfile(file) != 0))
            continue;
        if (!call.stream->in_call) {
            count_inline_calls(call.stream, file);
            if (!may_lock) /* The correction calls ftello, which is not async-signal-safe. */
                call.stream->inexact_call_count = 0;
            drt_sync_stream_counters(&call);
        }
        if (is_threaded)
            funlockfile(file);
    }
    if (is_threaded)
        _IO_list_unlock();
}

const struct drt_module drt_stdio_module = {
    .on_close = unregister_slot_streams,
    .flush = drt_sync_all_streams,
    .get_descriptor_record = drt_get_stream_record,
};
