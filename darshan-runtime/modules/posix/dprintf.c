/* Wrappers of dprintf, which is counted as one POSIX write. */
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/posix/read-write.h"

#define WRAP_DPRINTF(name, va_list_name, parameters, arguments) \
    WRAPPER(int, va_list_name, (UNPARENTHESIZE parameters, va_list list)) \
    { \
        int64_t start = drt_read_ticks(); \
        int result = REAL(va_list_name)(UNPARENTHESIZE arguments, list); \
        drt_count_transfer( \
            fd, &(struct drt_transfer){DLOG_WRITE, result, DRT_CURRENT_POSITION, 0, drt_end_span(start)}); \
        return result; \
    } \
    VARIADIC_WRAPPER(name, va_list_name, parameters, arguments)

// clang-format off
WRAP_DPRINTF(dprintf,       vdprintf,       (int fd, const char *format), (fd, format))
WRAP_DPRINTF(__dprintf_chk, __vdprintf_chk, (int fd, int flag, const char *format), (fd, flag, format))
// clang-format on
