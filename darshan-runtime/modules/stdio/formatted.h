/* Counts printf, scanf and wide-character calls. Whether the buffer can serve such a call is known only
 * afterwards. The wrappers therefore always read the clock before the call, and again only if the buffer did
 * not serve it. */
#ifndef DARSHAN_RUNTIME_MODULES_STDIO_FORMATTED_H
#define DARSHAN_RUNTIME_MODULES_STDIO_FORMATTED_H

#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/stdio/stream.h"

#include <wchar.h>

struct drt_formatted_call {
    struct drt_stream_call call;
    const char *read_end; /* the buffer's `_IO_read_end` before the call */
};

/* Returns false if the call must be forwarded without counting. */
bool drt_begin_formatted_call(struct drt_formatted_call *call, FILE *file,
                              enum drt_stream_call_flags call_flags);
void drt_end_scanf_call(struct drt_formatted_call *call);
/* `characters` is negative if the call failed. Otherwise it is counted as a lower bound of the byte count. */
void drt_end_wide_call(struct drt_formatted_call *call, enum dlog_direction direction, int64_t characters);

#define WRAP_FORMATTED(type, name, call_flags, file_expression, parameters, arguments, end_call) \
    WRAPPER(type, name, parameters) \
    { \
        struct drt_formatted_call call; \
        if (!drt_begin_formatted_call(&call, file_expression, call_flags)) \
            return REAL(name) arguments; \
        type result = REAL(name) arguments; \
        end_call; \
        return result; \
    }

/* Wraps a variadic function, and its counterpart that takes a va_list. */
#define WRAP_FORMATTED_PAIR(name, va_list_name, file_expression, parameters, arguments, end_call) \
    WRAP_FORMATTED(int, va_list_name, DRT_LOCKING, file_expression, \
                   (UNPARENTHESIZE parameters, va_list list), (UNPARENTHESIZE arguments, list), end_call) \
    VARIADIC_WRAPPER(name, va_list_name, parameters, arguments)

/* glibc has a separate set of scanf functions for each C standard that changed the conversion rules. */
#define WRAP_SCANF_FAMILY(prefix) \
    WRAP_FORMATTED_PAIR(prefix##fscanf, prefix##vfscanf, file, (FILE * file, const char *format), \
                        (file, format), drt_end_scanf_call(&call)) \
    WRAP_FORMATTED_PAIR(prefix##scanf, prefix##vscanf, stdin, (const char *format), (format), \
                        drt_end_scanf_call(&call)) \
    WRAP_FORMATTED_PAIR(prefix##fwscanf, prefix##vfwscanf, file, (FILE * file, const wchar_t *format), \
                        (file, format), drt_end_wide_call(&call, DLOG_READ, result)) \
    WRAP_FORMATTED_PAIR(prefix##wscanf, prefix##vwscanf, stdin, (const wchar_t *format), (format), \
                        drt_end_wide_call(&call, DLOG_READ, result))

#endif
