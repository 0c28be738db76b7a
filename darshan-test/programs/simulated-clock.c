/* A shared library that gives a real job's I/O calls deterministic durations. It is interposed between the
 * profiler and libc: the calls still execute, but the profiler's clocks advance only by this model, for files
 * whose names start with "data":
 *
 *     read or write     1 ms, plus 1 ms per 16 KiB
 *     fsync             50 ms
 *     metadata call     1 ms
 *
 * The variable SIMULATED_START_SECONDS sets the clocks' initial value. Other libraries, such as MPI, keep the
 * real clocks. */
#include "simulated-clock.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

int64_t simulated_time_ns, next_call_delay_ns;

/* The wrappers pass all arguments through as integers. An asm label gives each its symbol name without a
 * conflict with libc's prototype. */
typedef long generic_function(long, long, long, long, long, long, long);
#define DEFINE_WRAPPER(name) \
    generic_function wrap_##name __asm__(#name); \
    long wrap_##name(long arg0, long arg1, long arg2, long arg3, long arg4, long arg5, long arg6)
#define FIND_NEXT(name) ((generic_function *)dlsym(RTLD_NEXT, #name))
#define CALL_NEXT(name) FIND_NEXT(name)(arg0, arg1, arg2, arg3, arg4, arg5, arg6)

/* Hides the kernel's clock source, so that the profiler calls clock_gettime instead of reading the CPU's
 * cycle counter. */
DEFINE_WRAPPER(syscall)
{
    if (arg0 == SYS_openat && strstr((const char *)arg2, "/current_clocksource")) {
        errno = ENOENT;
        return -1;
    }
    return CALL_NEXT(syscall);
}

DEFINE_WRAPPER(clock_gettime)
{
    Dl_info caller;
    if (!dladdr(__builtin_return_address(0), &caller) || !strstr(caller.dli_fname, "/libdarshan."))
        return CALL_NEXT(clock_gettime);
    const char *start_seconds = getenv("SIMULATED_START_SECONDS");
    *(struct timespec *)arg1 =
        (struct timespec){(start_seconds ? atol(start_seconds) : 1) + simulated_time_ns / 1000000000,
                          simulated_time_ns % 1000000000};
    return 0;
}

static bool is_simulated_path(long path)
{
    return strncmp(basename((const char *)path), "data", 4) == 0;
}

static bool is_simulated_descriptor(int fd)
{
    char link_path[32], path[PATH_MAX] = "";
    int saved_errno = errno;
    snprintf(link_path, sizeof link_path, "/proc/self/fd/%d", fd);
    FIND_NEXT(syscall)(SYS_readlinkat, AT_FDCWD, (long)link_path, (long)path, sizeof path - 1, 0, 0);
    errno = saved_errno;
    return is_simulated_path((long)path);
}

static void add_call_duration(int64_t duration_ns)
{
    simulated_time_ns += duration_ns + next_call_delay_ns;
    next_call_delay_ns = 0;
}

static int64_t compute_transfer_ns(long bytes)
{
    return MILLISECOND + bytes * MILLISECOND / (16 << 10);
}

#define SIMULATE_CALL(name, condition, duration_ns) \
    DEFINE_WRAPPER(name) \
    { \
        bool is_simulated = condition; \
        long result = CALL_NEXT(name); \
        if (is_simulated) \
            add_call_duration(duration_ns); \
        return result; \
    }

static long get_stream_offset(long stream)
{
    return FIND_NEXT(syscall)(SYS_lseek, ((FILE *)stream)->_fileno, 0, SEEK_CUR, 0, 0, 0);
}

/* A stdio call takes time only if it writes out the stream's buffer, which moves the descriptor's offset. */
#define SIMULATE_STREAM_CALL(name, stream) \
    DEFINE_WRAPPER(name) \
    { \
        if (!(stream) || !is_simulated_descriptor(((FILE *)(stream))->_fileno)) \
            return CALL_NEXT(name); \
        long start_offset = get_stream_offset(stream), result = CALL_NEXT(name); \
        long bytes = get_stream_offset(stream) - start_offset; \
        if (bytes > 0) \
            add_call_duration(compute_transfer_ns(bytes)); \
        return result; \
    }

// clang-format off
SIMULATE_CALL(read,     is_simulated_descriptor(arg0), compute_transfer_ns(result))
SIMULATE_CALL(write,    is_simulated_descriptor(arg0), compute_transfer_ns(result))
SIMULATE_CALL(pread,    is_simulated_descriptor(arg0), compute_transfer_ns(result))
SIMULATE_CALL(pwrite,   is_simulated_descriptor(arg0), compute_transfer_ns(result))
SIMULATE_CALL(pread64,  is_simulated_descriptor(arg0), compute_transfer_ns(result))
SIMULATE_CALL(pwrite64, is_simulated_descriptor(arg0), compute_transfer_ns(result))
SIMULATE_CALL(fsync,    is_simulated_descriptor(arg0), 50 * MILLISECOND)
SIMULATE_CALL(close,    is_simulated_descriptor(arg0), MILLISECOND)
SIMULATE_CALL(flock,    is_simulated_descriptor(arg0), MILLISECOND)
SIMULATE_CALL(open,     is_simulated_path(arg0),       MILLISECOND)
SIMULATE_CALL(open64,   is_simulated_path(arg0),       MILLISECOND)
SIMULATE_CALL(access,   is_simulated_path(arg0),       MILLISECOND)
SIMULATE_CALL(stat,     is_simulated_path(arg0),       MILLISECOND)
SIMULATE_CALL(__xstat,  is_simulated_path(arg1),       MILLISECOND) /* stat before glibc 2.33 */
SIMULATE_STREAM_CALL(fwrite, arg3)
SIMULATE_STREAM_CALL(fflush, arg0)
// clang-format on
