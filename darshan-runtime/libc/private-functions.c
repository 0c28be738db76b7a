/* The runtime's own definitions of some libc functions. They are hidden in libdarshan.so and renamed in
 * libdarshan.a, so only the runtime's calls reach them.
 *
 * A program may use these names for functions or variables of its own, such as `double time`, and tools such
 * as fakeroot interpose them. Either would capture a call to libc's definition. */
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/interpose/attributes.h"

#include <dirent.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/utsname.h>

/* The assembler label avoids a conflict with the attributes and inline definitions of libc's headers. */
#define PRIVATE_FUNCTION(type, name, parameters) \
    HIDDEN type private_##name parameters __asm__(#name); \
    type private_##name parameters

#define PRIVATE_ID_QUERY(name) \
    PRIVATE_FUNCTION(int, name, (void)) \
    { \
        return (int)dlog_syscall(SYS_##name); \
    }
PRIVATE_ID_QUERY(getpid)
PRIVATE_ID_QUERY(getppid)
PRIVATE_ID_QUERY(getuid)
PRIVATE_ID_QUERY(geteuid)

PRIVATE_FUNCTION(int, getrusage, (int who, struct rusage *usage))
{
    return (int)dlog_syscall(SYS_getrusage, who, usage);
}

PRIVATE_FUNCTION(int, poll, (struct pollfd * descriptors, nfds_t count, int timeout_ms))
{
    struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
    return (int)dlog_syscall(SYS_ppoll, descriptors, count, timeout_ms < 0 ? NULL : &timeout, NULL, 0);
}

PRIVATE_FUNCTION(int, gethostname, (char *name, size_t size))
{
    struct utsname system;
    if (dlog_syscall(SYS_uname, &system) != 0)
        return -1;
    memcpy(name, system.nodename, size < sizeof system.nodename ? size : sizeof system.nodename);
    return 0;
}

PRIVATE_FUNCTION(int, getpagesize, (void))
{
    return (int)getauxval(AT_PAGESZ);
}

PRIVATE_FUNCTION(time_t, time, (time_t * result))
{
    time_t now = dlog_read_clock_ns(CLOCK_REALTIME) / DLOG_NS_PER_SECOND;
    return result ? *result = now : now;
}

PRIVATE_FUNCTION(const char *, basename, (const char *path))
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The descriptor is the first member of glibc's DIR. */
PRIVATE_FUNCTION(int, dirfd, (DIR * directory))
{
    return *(const int *)directory;
}

/* libc.so.6 has pthread_atfork only in recent releases. This library is never unloaded, so it needs no
 * handle. */
DLOG_GLIBC_ONLY int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                                      void *dso_handle);
PRIVATE_FUNCTION(int, pthread_atfork, (void (*prepare)(void), void (*parent)(void), void (*child)(void)))
{
    return __register_atfork(prepare, parent, child, NULL);
}

typedef int compare_function(const void *, const void *);

static void swap_items(char *first, char *second, size_t size)
{
    char item[size];
    memcpy(item, first, size);
    memcpy(first, second, size);
    memcpy(second, item, size);
}

static void sift_down(char *items, size_t root, size_t count, size_t size, compare_function *compare)
{
    for (size_t child; (child = 2 * root + 1) < count; root = child) {
        child += child + 1 < count && compare(items + child * size, items + (child + 1) * size) < 0;
        if (compare(items + root * size, items + child * size) >= 0)
            break;
        swap_items(items + root * size, items + child * size, size);
    }
}

/* A heapsort, for small items. Unlike libc's merge sort, it does not call malloc. */
PRIVATE_FUNCTION(void, qsort, (void *array, size_t count, size_t size, compare_function *compare))
{
    char *items = array;
    for (size_t root = count / 2; root-- > 0;)
        sift_down(items, root, count, size, compare);
    while (count > 1) {
        swap_items(items, items + --count * size, size);
        sift_down(items, 0, count, size, compare);
    }
}

/* glibc passes the exit status to a __cxa_atexit handler as a second argument. */
int __cxa_atexit(void (*handler)(void *, int), void *argument, void *dso_handle);
static void (*exit_handler)(int, void *);

static void call_exit_handler(void *argument, int status)
{
    exit_handler(status, argument);
}

/* Supports one handler. */
PRIVATE_FUNCTION(int, on_exit, (void (*handler)(int, void *), void *argument))
{
    exit_handler = handler;
    return __cxa_atexit(call_exit_handler, argument, NULL);
}

#if __GLIBC_PREREQ(2, 38)
/* The headers redirect these calls to variants that also accept binary constants and need GLIBC_2.38. */
#define PRIVATE_C23_CONVERSION(type, name) \
    type libc_##name(const char *text, char **end, int base) __asm__(#name); \
    PRIVATE_FUNCTION(type, __isoc23_##name, (const char *text, char **end, int base)) \
    { \
        return libc_##name(text, end, base); \
    }
PRIVATE_C23_CONVERSION(long, strtol)
PRIVATE_C23_CONVERSION(long long, strtoll)
PRIVATE_C23_CONVERSION(unsigned long, strtoul)
PRIVATE_C23_CONVERSION(unsigned long long, strtoull)

int __isoc99_vsscanf(const char *text, const char *format, va_list arguments);
PRIVATE_FUNCTION(int, __isoc23_sscanf, (const char *text, const char *format, ...))
{
    va_list arguments;
    va_start(arguments, format);
    int result = __isoc99_vsscanf(text, format, arguments);
    va_end(arguments);
    return result;
}
#endif
