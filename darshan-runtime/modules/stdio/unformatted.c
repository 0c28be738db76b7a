/* Wrappers of the stream calls that transfer bytes, lines or blocks, whose size is known before the call. */
#include "darshan-log/base/debug-tools.h"
#include "darshan-log/base/macros.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/stdio/stream.h"
#include "darshan-runtime/store/trace-buffer.h"

#include <string.h>

/* `size` is the number of bytes that the call transfers if the buffer serves it. `transferred` is evaluated
 * after the call, and computes the actual number from `result`. */
#define WRAP_TRANSFER(type, name, direction, call_flags, file_expression, parameters, arguments, size, \
                      transferred) \
    DECLARE_REAL(type, name, parameters); \
    static NOINLINE type call_slow_path_##name parameters \
    { \
        struct drt_stream_call call; \
        if (!drt_acquire_stream(&call, file_expression, call_flags)) \
            return REAL(name) arguments; \
        if (!drt_is_tracing_all_calls && drt_precount_buffered_call(call.stream, direction, size)) { \
            type result = REAL(name) arguments; \
            drt_release_stream(&call); \
            return result; \
        } \
        drt_start_timed_call(&call); \
        type result = REAL(name) arguments; \
        int64_t bytes = (int64_t)(transferred); \
        drt_end_transfer_call(&call, direction, bytes > 0, bytes > 0 ? bytes : 0, true); \
        return result; \
    } \
    DEFINE_WRAPPER(type, name, parameters) \
    { \
        struct drt_stream *stream = REAL_IS_RESOLVED(name) && (file_expression) \
                                        ? drt_find_fast_path_stream(file_expression, direction, call_flags) \
                                        : NULL; \
        if (likely(stream && drt_precount_buffered_call(stream, direction, size))) \
            return REAL(name) arguments; \
        return call_slow_path_##name arguments; \
    }

ALWAYS_INLINE ptrdiff_t multiply_sizes(size_t size, size_t count)
{
    ptrdiff_t bytes;
    return __builtin_mul_overflow(size, count, &bytes) ? DRT_UNKNOWN_SIZE : bytes;
}

static void *find_byte_without_libc(const void *memory, int byte, size_t size)
{
    for (const volatile unsigned char *next = memory; size--; next++)
        if (*next == (unsigned char)byte)
            return (void *)next;
    return NULL;
}

static void *select_find_byte(const void *memory, int byte, size_t size);
/* memchr, except under ThreadSanitizer. That intercepts memchr but does not recognize libc's stream locks, so
 * it would report a race on the buffer. */
static void *(*find_byte)(const void *memory, int byte, size_t size) = select_find_byte;

static void *select_find_byte(const void *memory, int byte, size_t size)
{
    find_byte = dlog_is_under_thread_sanitizer() ? find_byte_without_libc : memchr;
    return find_byte(memory, byte, size);
}

/* Returns the length of the next line including `delimiter`, or `limit` if the buffer has no delimiter before
 * it. */
ALWAYS_INLINE ptrdiff_t peek_line_length(const FILE *file, int delimiter, ptrdiff_t limit)
{
    ptrdiff_t available = drt_get_available_bytes(file, DLOG_READ), search_length = MIN(available, limit);
    const char *end = search_length > 0 ? find_byte(file->_IO_read_ptr, delimiter, search_length) : NULL;
    return end ? end + 1 - file->_IO_read_ptr : limit;
}

/* A line can contain NUL bytes, so strlen is only a lower bound unless it ends at a newline. */
static size_t measure_line(struct drt_stream_call *call, const char *line)
{
    size_t length = line ? strlen(line) : 0;
    if (line && (!length || line[length - 1] != '\n'))
        drt_mark_count_inexact(call->stream, DLOG_READ);
    return length;
}

/* The result of fread does not include a partial item at the end of the file, so a short count is a lower
 * bound. */
static size_t compute_fread_bytes(struct drt_stream_call *call, size_t size, size_t count, size_t result)
{
    if (result < count && size > 1)
        drt_mark_count_inexact(call->stream, DLOG_READ);
    return result * size;
}

#define WRAP_FREAD(name, call_flags, parameters, arguments) \
    WRAP_TRANSFER(size_t, name, DLOG_READ, call_flags, file, \
                  (void *data UNPARENTHESIZE parameters, size_t size, size_t count, FILE *file), \
                  (data UNPARENTHESIZE arguments, size, count, file), multiply_sizes(size, count), \
                  compute_fread_bytes(&call, size, count, result))
#define WRAP_FWRITE(name, call_flags) \
    WRAP_TRANSFER(size_t, name, DLOG_WRITE, call_flags, file, \
                  (const void *data, size_t size, size_t count, FILE *file), (data, size, count, file), \
                  multiply_sizes(size, count), result *size)
#define WRAP_BYTE(name, direction, call_flags, file_expression, parameters, arguments) \
    WRAP_TRANSFER(int, name, direction, call_flags, file_expression, parameters, arguments, 1, result != EOF)
#define WRAP_FGETS(name, call_flags, parameters, arguments) \
    WRAP_TRANSFER(char *, name, DLOG_READ, call_flags, file, \
                  (char *line UNPARENTHESIZE parameters, int size, FILE *file), \
                  (line UNPARENTHESIZE arguments, size, file), \
                  peek_line_length(file, '\n', (ptrdiff_t)size - 1), measure_line(&call, result))
#define WRAP_GETDELIM(name) \
    WRAP_TRANSFER(ssize_t, name, DLOG_READ, DRT_LOCKING, file, \
                  (char **line, size_t *size, int delimiter, FILE *file), (line, size, delimiter, file), \
                  line &&size ? peek_line_length(file, delimiter, DRT_UNKNOWN_SIZE) : 0, result)
#define WRAP_PUTS(name, call_flags, file_expression, newline, parameters, arguments) \
    WRAP_TRANSFER(int, name, DLOG_WRITE, call_flags, file_expression, parameters, arguments, \
                  (ptrdiff_t)strlen(text) + (newline), result == EOF ? 0 : strlen(text) + (newline))

// clang-format off
WRAP_FREAD(fread,                 DRT_LOCKING,  (), ())
WRAP_FREAD(fread_unlocked,        DRT_UNLOCKED, (), ())
WRAP_FREAD(__fread_chk,           DRT_LOCKING,  (, size_t capacity), (, capacity))
WRAP_FREAD(__fread_unlocked_chk,  DRT_UNLOCKED, (, size_t capacity), (, capacity))
WRAP_FWRITE(fwrite,               DRT_LOCKING)
WRAP_FWRITE(fwrite_unlocked,      DRT_UNLOCKED)

WRAP_BYTE(fgetc,            DLOG_READ,  DRT_LOCKING,  file,   (FILE *file), (file))
WRAP_BYTE(getc,             DLOG_READ,  DRT_LOCKING,  file,   (FILE *file), (file))
WRAP_BYTE(_IO_getc,         DLOG_READ,  DRT_LOCKING,  file,   (FILE *file), (file))
WRAP_BYTE(getchar,          DLOG_READ,  DRT_LOCKING,  stdin,  (void), ())
WRAP_BYTE(fgetc_unlocked,   DLOG_READ,  DRT_UNLOCKED, file,   (FILE *file), (file))
WRAP_BYTE(getc_unlocked,    DLOG_READ,  DRT_UNLOCKED, file,   (FILE *file), (file))
WRAP_BYTE(getchar_unlocked, DLOG_READ,  DRT_UNLOCKED, stdin,  (void), ())
WRAP_BYTE(fputc,            DLOG_WRITE, DRT_LOCKING,  file,   (int byte, FILE *file), (byte, file))
WRAP_BYTE(putc,             DLOG_WRITE, DRT_LOCKING,  file,   (int byte, FILE *file), (byte, file))
WRAP_BYTE(_IO_putc,         DLOG_WRITE, DRT_LOCKING,  file,   (int byte, FILE *file), (byte, file))
WRAP_BYTE(putchar,          DLOG_WRITE, DRT_LOCKING,  stdout, (int byte), (byte))
WRAP_BYTE(fputc_unlocked,   DLOG_WRITE, DRT_UNLOCKED, file,   (int byte, FILE *file), (byte, file))
WRAP_BYTE(putc_unlocked,    DLOG_WRITE, DRT_UNLOCKED, file,   (int byte, FILE *file), (byte, file))
WRAP_BYTE(putchar_unlocked, DLOG_WRITE, DRT_UNLOCKED, stdout, (int byte), (byte))

/* The inline getc and putc call these functions when the buffer is empty or full. */
WRAP_TRANSFER(int, __uflow,     DLOG_READ,  DRT_UNLOCKED, file, (FILE *file), (file), 0, result != EOF)
WRAP_TRANSFER(int, __underflow, DLOG_READ,  DRT_UNLOCKED, file, (FILE *file), (file), 0, 0)
WRAP_TRANSFER(int, __overflow,  DLOG_WRITE, DRT_UNLOCKED, file, (FILE *file, int byte), (file, byte), 0, byte != EOF && result != EOF)

WRAP_TRANSFER(int, getw, DLOG_READ,  DRT_LOCKING, file, (FILE *file), (file), sizeof(int),
              result == EOF && (feof_unlocked(file) || ferror_unlocked(file)) ? 0 : sizeof(int))
WRAP_TRANSFER(int, putw, DLOG_WRITE, DRT_LOCKING, file, (int word, FILE *file), (word, file), sizeof(int), result ? 0 : sizeof(int))

WRAP_FGETS(fgets,                DRT_LOCKING,  (), ())
WRAP_FGETS(fgets_unlocked,       DRT_UNLOCKED, (), ())
WRAP_FGETS(__fgets_chk,          DRT_LOCKING,  (, size_t capacity), (, capacity))
WRAP_FGETS(__fgets_unlocked_chk, DRT_UNLOCKED, (, size_t capacity), (, capacity))
WRAP_GETDELIM(getdelim)
WRAP_GETDELIM(__getdelim)

WRAP_PUTS(fputs,          DRT_LOCKING,  file,   0, (const char *text, FILE *file), (text, file))
WRAP_PUTS(fputs_unlocked, DRT_UNLOCKED, file,   0, (const char *text, FILE *file), (text, file))
WRAP_PUTS(puts,           DRT_LOCKING,  stdout, 1, (const char *text), (text))
// clang-format on

/* Forwards to __getdelim, as glibc's header does. In a static program, the real getline would call the
 * wrapper of
 * __getdelim, and the line would be counted twice. */
DEFINE_WRAPPER(ssize_t, getline, (char **line, size_t *size, FILE *file))
{
    return drt_wrap___getdelim(line, size, '\n', file);
}

/* A byte that is pushed back is subtracted from the bytes read. */
WRAPPER(int, ungetc, (int byte, FILE *file))
{
    struct drt_stream_call call;
    if (!drt_acquire_stream(&call, file, DRT_LOCKING))
        return REAL(ungetc)(byte, file);
    int result = REAL(ungetc)(byte, file);
    drt_count_stream_transfers(call.stream, DLOG_READ, 0,
                               -(result != EOF && call.stream->words[STDIO_BYTES_READ].i > 0));
    drt_save_buffer_pointers(call.stream, file);
    drt_release_stream(&call);
    return result;
}
