#include "darshan-runtime/modules/stdio/formatted.h"

bool drt_begin_formatted_call(struct drt_formatted_call *call, FILE *file,
                              enum drt_stream_call_flags call_flags)
{
    if (!drt_acquire_stream(&call->call, file, call_flags))
        return false;
    call->read_end = file->_IO_read_end;
    drt_start_timed_call(&call->call);
    return true;
}

static void end_printf_call(struct drt_formatted_call *call, int result)
{
    const char *old_pointer = call->call.stream->counted_pointers[DLOG_WRITE];
    bool is_buffered = result >= 0 && call->call.file->_IO_write_ptr - old_pointer == result;
    drt_end_transfer_call(&call->call, DLOG_WRITE, result > 0, result > 0 ? result : 0, !is_buffered);
}

/* The buffer pointers do not show how often the call refilled the buffer, so the byte count is a lower bound.
 */
void drt_end_scanf_call(struct drt_formatted_call *call)
{
    const FILE *file = call->call.file;
    const char *old_pointer = call->call.stream->counted_pointers[DLOG_READ];
    bool was_refilled = file->_IO_read_end != call->read_end || file->_IO_read_ptr < old_pointer ||
                        old_pointer == call->read_end;
    int64_t bytes = was_refilled ? (call->read_end - old_pointer) + (file->_IO_read_ptr - file->_IO_read_base)
                                 : file->_IO_read_ptr - old_pointer;
    drt_mark_count_inexact(call->call.stream, DLOG_READ);
    drt_end_transfer_call(&call->call, DLOG_READ, bytes > 0, bytes, was_refilled);
}

/* Every wide call is timed: glibc's wide buffer is private, so it is unknown whether the buffer served the
 * call. */
void drt_end_wide_call(struct drt_formatted_call *call, enum dlog_direction direction, int64_t characters)
{
    drt_mark_count_inexact(call->call.stream, direction);
    drt_end_transfer_call(&call->call, direction, characters > 0, characters > 0 ? characters : 0, true);
}

#define WRAP_PRINTF(name, va_list_name, file_expression, parameters, arguments) \
    WRAP_FORMATTED_PAIR(name, va_list_name, file_expression, parameters, arguments, \
                        end_printf_call(&call, result))
#define WRAP_WPRINTF(name, va_list_name, file_expression, parameters, arguments) \
    WRAP_FORMATTED_PAIR(name, va_list_name, file_expression, parameters, arguments, \
                        drt_end_wide_call(&call, DLOG_WRITE, result))
/* Wraps a wide-character function and its _unlocked variant. */
#define WRAP_WIDE(type, name, suffix, direction, file_expression, parameters, arguments, characters) \
    WRAP_FORMATTED(type, name##suffix, DRT_LOCKING, file_expression, parameters, arguments, \
                   drt_end_wide_call(&call, direction, characters)) \
    WRAP_FORMATTED(type, name##_unlocked##suffix, DRT_UNLOCKED, file_expression, parameters, arguments, \
                   drt_end_wide_call(&call, direction, characters))
#define WIDE_LENGTH(text) (int64_t) wcslen(text)

// clang-format off
WRAP_PRINTF(fprintf,       vfprintf,       file,   (FILE *file, const char *format), (file, format))
WRAP_PRINTF(printf,        vprintf,        stdout, (const char *format), (format))
WRAP_PRINTF(__fprintf_chk, __vfprintf_chk, file,   (FILE *file, int flag, const char *format), (file, flag, format))
WRAP_PRINTF(__printf_chk,  __vprintf_chk,  stdout, (int flag, const char *format), (flag, format))

WRAP_WPRINTF(fwprintf,       vfwprintf,       file,   (FILE *file, const wchar_t *format), (file, format))
WRAP_WPRINTF(wprintf,        vwprintf,        stdout, (const wchar_t *format), (format))
WRAP_WPRINTF(__fwprintf_chk, __vfwprintf_chk, file,   (FILE *file, int flag, const wchar_t *format), (file, flag, format))
WRAP_WPRINTF(__wprintf_chk,  __vwprintf_chk,  stdout, (int flag, const wchar_t *format), (flag, format))

WRAP_SCANF_FAMILY()
WRAP_SCANF_FAMILY(__isoc99_)

WRAP_WIDE(wint_t,    fgetwc,   ,     DLOG_READ,  file,   (FILE *file), (file), result != WEOF)
WRAP_WIDE(wint_t,    getwc,    ,     DLOG_READ,  file,   (FILE *file), (file), result != WEOF)
WRAP_WIDE(wint_t,    getwchar, ,     DLOG_READ,  stdin,  (void), (), result != WEOF)
WRAP_WIDE(wint_t,    fputwc,   ,     DLOG_WRITE, file,   (wchar_t character, FILE *file), (character, file), result != WEOF)
WRAP_WIDE(wint_t,    putwc,    ,     DLOG_WRITE, file,   (wchar_t character, FILE *file), (character, file), result != WEOF)
WRAP_WIDE(wint_t,    putwchar, ,     DLOG_WRITE, stdout, (wchar_t character), (character), result != WEOF)
WRAP_WIDE(int,       fputws,   ,     DLOG_WRITE, file,   (const wchar_t *text, FILE *file), (text, file), result < 0 ? 0 : WIDE_LENGTH(text))
WRAP_WIDE(wchar_t *, fgetws,   ,     DLOG_READ,  file,   (wchar_t *line, int size, FILE *file), (line, size, file),
          result ? WIDE_LENGTH(line) : 0)
WRAP_WIDE(wchar_t *, __fgetws, _chk, DLOG_READ,  file,   (wchar_t *line, size_t capacity, int size, FILE *file),
          (line, capacity, size, file), result ? WIDE_LENGTH(line) : 0)
// clang-format on
