/* System calls that do not pass through libc, and do not set errno. The I/O worker needs them because it
 * shares the thread-local storage of its caller. */
#ifndef DARSHAN_LOG_BASE_RAW_SYSCALL_H
#define DARSHAN_LOG_BASE_RAW_SYSCALL_H

#include <errno.h>
#include <unistd.h>

#define DLOG_UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))

/* Returns the call's result, or a negated errno value. */
static inline DLOG_UNINSTRUMENTED long dlog_execute_system_call(long number, const long arguments[6])
{
#if defined __x86_64__
    register long r10 __asm__("r10") = arguments[3], r8 __asm__("r8") = arguments[4],
                      r9 __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined __aarch64__
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = arguments[0], x1 __asm__("x1") = arguments[1],
                     x2 __asm__("x2") = arguments[2], x3 __asm__("x3") = arguments[3],
                     x4 __asm__("x4") = arguments[4], x5 __asm__("x5") = arguments[5];
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#else
    int saved_errno = errno;
    long result =
        syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    if (result == -1) {
        result = -errno;
        errno = saved_errno;
    }
    return result;
#endif
}

#define DLOG_RAW_SYSCALL(number, ...) dlog_execute_system_call(number, (const long[6]){__VA_ARGS__})

#endif
