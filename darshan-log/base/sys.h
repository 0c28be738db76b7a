/* System calls for code that runs inside a profiled process. Unlike their libc equivalents, these functions
 * are neither interposed nor cancellation points. They set errno in the usual way. */
#ifndef DARSHAN_LOG_BASE_SYS_H
#define DARSHAN_LOG_BASE_SYS_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { DLOG_NS_PER_SECOND = 1000000000 };

/* Set by the runtime if the process has a seccomp filter, and if that forbids the runtime's system calls. */
extern _Atomic bool dlog_has_seccomp_filter, dlog_are_system_calls_disabled;

/* Like syscall, but fails with ENOSYS if system calls are disabled. Every number that the runtime passes must
 * be listed in darshan-runtime/process/system-calls.c. */
#define dlog_syscall(...) (dlog_are_system_calls_disabled ? dlog_refuse_system_call() : syscall(__VA_ARGS__))

static inline long dlog_refuse_system_call(void)
{
    errno = ENOSYS;
    return -1;
}

#define DLOG_ALL_SIGNALS UINT64_MAX
/* Blocks `signals`, in which bit N - 1 stands for signal N, and returns the thread's previous mask. Unlike
 * pthread_sigmask, it can block the signal for asynchronous cancellation. */
uint64_t dlog_block_signals(uint64_t signals);
void dlog_restore_signals(uint64_t mask);

static inline int dlog_sys_open(const char *path, int flags, mode_t mode)
{
    return (int)dlog_syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, mode);
}

static inline int dlog_sys_close(int fd)
{
    return (int)dlog_syscall(SYS_close, fd);
}

static inline int dlog_sys_fstat(int fd, struct stat *status)
{
    return (int)dlog_syscall(SYS_fstat, fd, status);
}

static inline int dlog_sys_fstatat(int directory_fd, const char *path, struct stat *status, int flags)
{
    return (int)dlog_syscall(SYS_newfstatat, directory_fd, path, status, flags);
}

static inline int dlog_sys_unlink(const char *path)
{
    return (int)dlog_syscall(SYS_unlinkat, AT_FDCWD, path, 0);
}

static inline int64_t dlog_read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * DLOG_NS_PER_SECOND + now.tv_nsec;
}

/* Creates a directory and gives its owner all permissions regardless of the umask, because later jobs use it
 * too. */
int dlog_create_directory(const char *path, mode_t mode);

/* Like mmap, but returns null on failure. */
void *dlog_map_memory(void *address, size_t size, int protection, int flags, int fd, off_t offset);
/* Returns zeroed private memory, or null. The caller frees it with munmap. */
void *dlog_allocate_pages(size_t size);
/* Grows memory from dlog_allocate_pages, which may move. `pages` may be null. Returns null on failure. */
void *dlog_resize_pages(void *pages, size_t old_size, size_t new_size);
/* Reserves inaccessible address space, which the caller enables with mprotect. Until then neither mlockall
 * nor strict overcommit accounting charges memory for it. */
void *dlog_reserve_address_space(size_t size);

/* Returns false, with errno EFBIG, if `size` exceeds RLIMIT_FSIZE. Growing a file beyond that limit would
 * kill the process with SIGXFSZ. */
bool dlog_check_file_size_limit(uint64_t size);
/* Writes all `size` bytes at `offset`, after checking RLIMIT_FSIZE. Returns false on failure. */
bool dlog_write_at_offset(int fd, const void *data, size_t size, uint64_t offset);

/* Reads at most `size` - 1 bytes of a file with one read call, and appends a NUL. Returns the length, or -1.
 */
ssize_t dlog_read_small_file(const char *path, char *text, size_t size);

/* Calls `visit` for each entry of a directory except "." and "..". Returns false if the directory cannot be
 * read. */
bool dlog_list_directory(const char *path, void (*visit)(const char *name, void *context), void *context);

/* Copies `path`, prefixed with the current directory if it is relative, to a buffer of PATH_MAX bytes.
 * Returns false if the result does not fit or getcwd fails. */
bool dlog_make_absolute_path(char *absolute_path, const char *path);

/* Prints to stderr with a single write call, without stdio. It raises no signal, and drops the text if
 * stderr accepts no data for a second. */
__attribute__((format(printf, 1, 2))) void dlog_print_to_stderr(const char *format, ...);
/* Like strerror, but always in English, because translation takes locks and calls malloc. */
const char *dlog_get_error_text(int error);

/* Returns whether `text` is a readable string of 1 to PATH_MAX - 1 bytes. It preserves errno. */
bool dlog_is_string_readable(const char *text);

/* Writes `number` and a NUL to `text`, and returns the address of the NUL. snprintf needs 2 KiB of stack. */
char *dlog_append_decimal(char *text, uint64_t number);

/* Returns a pseudo-random number that is never 0 and is unique with overwhelming probability. */
uint64_t dlog_generate_random_id(void);

#endif
