/* Wrappers of the calls that open, position, flush and close streams. */
#include "darshan-runtime/count/count.h"
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/lustre/lustre.h"
#include "darshan-runtime/modules/posix/metadata-calls.h"
#include "darshan-runtime/modules/stdio/stream.h"
#include "darshan-runtime/store/filter.h"
#include "darshan-runtime/store/path-names.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Converts an fopen `mode` to the flags of an open event. The characters after the first may be in any order.
 * `mode` is null for tmpfile. */
static unsigned convert_mode_to_flags(const char *mode)
{
    if (!mode)
        return drt_convert_open_flags(O_RDWR | O_TMPFILE);
    size_t length = strcspn(mode, ",");
    int flags = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;
    flags |= memchr(mode, '+', length) ? O_RDWR : flags ? O_WRONLY : O_RDONLY;
    return drt_convert_open_flags(flags | (memchr(mode, 'x', length) ? O_EXCL : 0));
}

static void update_open_counters(struct drt_thread *thread, FILE *file, const char *mode, unsigned flag_mask,
                                 dlog_word *words, struct drt_span span)
{
    if (words) {
        DRT_TRACE(thread, drt_get_stream_record(drt_find_slot(file->_fileno)),
                  DRT_EVENT(STDIO, OPEN, convert_mode_to_flags(mode) & flag_mask), span);
        words[STDIO_OPENS].i++;
        drt_count_span(words, STDIO_F_OPEN_START_TIMESTAMP, STDIO_F_OPEN_END_TIMESTAMP, STDIO_F_META_TIME,
                       span);
    }
}

/* If `path` is null, the file name is read from /proc. */
static FILE *count_open(FILE *file, const char *path, const char *mode, int64_t start)
{
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread = drt_is_file_stream(file) ? drt_begin_state_change() : NULL;
    if (!file && path)
        drt_count_path_operation(AT_FDCWD, path, META_FAILED_OPEN_CALLS, true, start);
    if (!file || !thread)
        return file;
    int fd = file->_fileno;
    drt_unpin_record(drt_unregister_descriptor(thread, fd));
    struct drt_name name = path ? drt_resolve_path(thread, AT_FDCWD, path) : (struct drt_name){"", 0};
    if (!path || drt_may_alias_job_file(DLOG_STDIO, name))
        name = drt_query_descriptor_name(thread, fd);
    if (drt_tls.recording_suspended)
        drt_register_descriptor(thread, fd, NULL, 0);
    update_open_counters(thread, file, mode, ~0U,
                         drt_register_stream(thread, file, drt_pin_record(thread, DLOG_STDIO, name), true),
                         span);
    drt_end_counting(thread);
    return file;
}

/* Syncs the stream and clears its descriptor's slot. Returns the pinned record in which the close is counted.
 */
static struct dlog_record *prepare_close(FILE *file)
{
    struct dlog_record *record = NULL;
    struct drt_stream_call call;
    if (!drt_is_file_stream(file))
        return NULL;
    const struct drt_slot *slot = drt_find_slot(file->_fileno);
    if (slot && drt_get_stream_record(slot) &&
        drt_acquire_stream(&call, file, DRT_LOCKING | DRT_CONTROL_CALL)) {
        drt_sync_stream_counters(&call);
        record = drt_add_pin(call.stream->record);
        drt_release_stream(&call);
        if (call.stream->shares_descriptor) /* The close also affects the other FILEs on the descriptor. */
            drt_sync_all_streams(true);
    }
    struct drt_thread *thread = slot && (slot->stream || slot->description) ? drt_begin_state_change() : NULL;
    if (thread) {
        drt_lustre_record_layout(thread, file->_fileno, record);
        drt_unpin_record(drt_unregister_descriptor(thread, file->_fileno));
        drt_end_counting(thread);
    }
    return record;
}

/* The close is counted in the thread's shard, because another thread may already have reused the descriptor
 * number, and with it the stream's shard. */
WRAPPER(int, fclose, (FILE * file))
{
    struct dlog_record *record = prepare_close(file);
    if (!record)
        return REAL(fclose)(file);
    int64_t start = drt_read_ticks();
    int result = REAL(fclose)(file);
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return result;
    struct dlog_shard *shard = drt_get_shard(thread, record);
    if (shard) {
        drt_count_span(shard->words, STDIO_F_CLOSE_START_TIMESTAMP, STDIO_F_CLOSE_END_TIMESTAMP,
                       STDIO_F_META_TIME, span);
        DRT_TRACE(thread, record, DRT_EVENT(STDIO, CLOSE, 0), span);
        drt_unpin_record(record);
    }
    drt_end_counting(thread);
    return result;
}

#define WRAP_FOPEN(name, closed_record, path_argument, mode_argument, parameters, arguments) \
    WRAPPER(FILE *, name, parameters) \
    { \
        drt_unpin_record(closed_record); \
        int64_t start = drt_read_ticks(); \
        return count_open(REAL(name) arguments, path_argument, mode_argument, start); \
    }

// clang-format off
WRAP_FOPEN(fopen,     NULL,                path, mode, (const char *path, const char *mode), (path, mode))
WRAP_FOPEN(fopen64,   NULL,                path, mode, (const char *path, const char *mode), (path, mode))
WRAP_FOPEN(freopen,   prepare_close(file), path, mode, (const char *path, const char *mode, FILE *file), (path, mode, file))
WRAP_FOPEN(freopen64, prepare_close(file), path, mode, (const char *path, const char *mode, FILE *file), (path, mode, file))
WRAP_FOPEN(tmpfile,   NULL,                NULL, NULL, (void), ())
WRAP_FOPEN(tmpfile64, NULL,                NULL, NULL, (void), ())
// clang-format on

WRAPPER(FILE *, fdopen, (int fd, const char *mode))
{
    int64_t start = drt_read_ticks();
    FILE *file = REAL(fdopen)(fd, mode);
    struct drt_span span = drt_end_span(start);
    struct drt_thread *thread = file ? drt_begin_state_change() : NULL;
    if (!thread)
        return file;
    struct dlog_record *record = drt_pin_descriptor_stdio_record(thread, fd);
    /* A stream on descriptor 0, 1 or 2 that is not a recorded file gets the standard name at its first use.
     */
    dlog_word *words = record || fd > STDERR_FILENO ? drt_register_stream(thread, file, record, false) : NULL;
    update_open_counters(thread, file, mode, DLOG_FOR_READING | DLOG_FOR_WRITING | DLOG_APPEND, words, span);
    if (words)
        words[STDIO_FDOPENS].i++;
    drt_end_counting(thread);
    return file;
}

static bool begin_control_call(struct drt_stream_call *call, FILE *file,
                               enum drt_stream_call_flags call_flags)
{
    if (!file)
        drt_sync_all_streams(true);
    if (!drt_acquire_stream(call, file, call_flags | DRT_CONTROL_CALL))
        return false;
    drt_sync_stream_counters(call);
    drt_start_timed_call(call);
    return true;
}

/* fflush(NULL) moves the buffer pointers of every stream, so they must all be saved again. */
static int end_uncounted_call(int result, const FILE *file)
{
    if (!file)
        drt_sync_all_streams(true);
    return result;
}

#define WRAP_CONTROL(name, call_flags, counter, parameters, arguments) \
    WRAPPER(int, name, (FILE * file UNPARENTHESIZE parameters)) \
    { \
        struct drt_stream_call call; \
        if (!begin_control_call(&call, file, call_flags)) \
            return end_uncounted_call(REAL(name)(file UNPARENTHESIZE arguments), file); \
        int result = REAL(name)(file UNPARENTHESIZE arguments); \
        drt_end_control_call(&call, result == 0 ? (counter) : 0); \
        return result; \
    }
#define WRAP_VOID_CONTROL(name, counter, parameters, arguments) \
    WRAPPER(void, name, (FILE * file UNPARENTHESIZE parameters)) \
    { \
        struct drt_stream_call call; \
        bool is_counted = begin_control_call(&call, file, DRT_LOCKING); \
        REAL(name)(file UNPARENTHESIZE arguments); \
        if (is_counted) \
            drt_end_control_call(&call, counter); \
    }

// clang-format off
WRAP_CONTROL(fflush,          DRT_LOCKING,  STDIO_FLUSHES, (), ())
WRAP_CONTROL(fflush_unlocked, DRT_UNLOCKED, STDIO_FLUSHES, (), ())
WRAP_CONTROL(fseek,           DRT_LOCKING,  STDIO_SEEKS, (, long offset, int whence), (, offset, whence))
WRAP_CONTROL(fseeko,          DRT_LOCKING,  STDIO_SEEKS, (, off_t offset, int whence), (, offset, whence))
WRAP_CONTROL(fseeko64,        DRT_LOCKING,  STDIO_SEEKS, (, off_t offset, int whence), (, offset, whence))
WRAP_CONTROL(fsetpos,         DRT_LOCKING,  STDIO_SEEKS, (, const void *position), (, position))
WRAP_CONTROL(fsetpos64,       DRT_LOCKING,  STDIO_SEEKS, (, const void *position), (, position))
WRAP_VOID_CONTROL(rewind,                   STDIO_SEEKS, (), ())
/* These calls have no counter. They move the buffer pointers, which must not be counted as inline getc or putc. */
WRAP_CONTROL(setvbuf,         DRT_LOCKING,  0, (, char *buffer, int mode, size_t size), (, buffer, mode, size))
WRAP_VOID_CONTROL(__fpurge,                 0, (), ())
// clang-format on
