#include "darshan-log/base/sys.h"
#include "darshan-log/base/debug-tools.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/raw-syscall.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>

_Atomic bool dlog_has_seccomp_filter, dlog_are_system_calls_disabled;

/* Each new file name takes the process lock twice, so this call bypasses the wrapper of `syscall`. */
static void set_signal_mask(int operation, const uint64_t *signals, void *previous_mask)
{
    if (!dlog_are_system_calls_disabled)
        DLOG_RAW_SYSCALL(SYS_rt_sigprocmask, operation, (long)signals, (long)previous_mask, sizeof *signals);
}

uint64_t dlog_block_signals(uint64_t signals)
{
    uint64_t mask = 0;
    set_signal_mask(SIG_BLOCK, &signals, &mask);
    return mask;
}

void dlog_restore_signals(uint64_t mask)
{
    set_signal_mask(SIG_SETMASK, &mask, NULL);
}

int dlog_create_directory(const char *path, mode_t mode)
{
    return dlog_io_create_directory(NULL, path, mode);
}

void *dlog_map_memory(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    long result = dlog_syscall(SYS_mmap, address, size, protection, flags, fd, offset);
    if (result == -1)
        return NULL;
    dlog_exclude_from_race_detection((void *)result, size);
    return (void *)result;
}

static void *map_private_pages(size_t size, int protection)
{
    return dlog_map_memory(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void *dlog_allocate_pages(size_t size)
{
    return map_private_pages(size, PROT_READ | PROT_WRITE);
}

void *dlog_resize_pages(void *pages, size_t old_size, size_t new_size)
{
    if (!pages)
        return dlog_allocate_pages(new_size);
    /* The registration caches of MPI libraries hook libc's mremap and munmap, and must see these calls. */
    void *resized =
        dlog_are_system_calls_disabled ? MAP_FAILED : mremap(pages, old_size, new_size, MREMAP_MAYMOVE);
    if (resized == MAP_FAILED)
        return NULL;
    dlog_exclude_from_race_detection(resized, new_size);
    return resized;
}

void *dlog_reserve_address_space(size_t size)
{
    return map_private_pages(size, PROT_NONE);
}

bool dlog_check_file_size_limit(uint64_t size)
{
    struct rlimit limit;
    if (dlog_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) == 0 && size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

bool dlog_write_at_offset(int fd, const void *data, size_t size, uint64_t offset)
{
    return dlog_io_write_at(NULL, fd, data, size, offset);
}

ssize_t dlog_read_small_file(const char *path, char *text, size_t size)
{
    int fd = dlog_sys_open(path, O_RDONLY, 0);
    ssize_t length = fd < 0 ? -1 : dlog_syscall(SYS_read, fd, text, size - 1);
    int error = errno;
    if (fd >= 0)
        dlog_sys_close(fd);
    errno = error;
    text[length < 0 ? 0 : length] = '\0';
    return length;
}

bool dlog_list_directory(const char *path, void (*visit)(const char *name, void *context), void *context)
{
    return dlog_io_list_directory(NULL, path, visit, context);
}

bool dlog_make_absolute_path(char *absolute_path, const char *path)
{
    long prefix_length = *path == '/' ? 0 : dlog_syscall(SYS_getcwd, absolute_path, PATH_MAX);
    if (prefix_length < 0 || prefix_length + strlen(path) >= PATH_MAX)
        return false;
    prefix_length -= prefix_length == 2; /* getcwd returned "/", which needs no further separator */
    if (prefix_length)
        absolute_path[prefix_length - 1] = '/';
    memcpy(absolute_path + prefix_length, path, strlen(path) + 1);
    return true;
}

static uint64_t get_signal_bit(int signal_number)
{
    return (uint64_t)1 << (signal_number - 1);
}

/* With SIGTTOU blocked, a background process can write to its terminal without being stopped. A signal that
 * the write raises is discarded, unless the job had the same signal pending. */
static void write_without_signals(int fd, const char *text, size_t length)
{
    uint64_t pending = 0, saved_mask = dlog_block_signals(get_signal_bit(SIGPIPE) | get_signal_bit(SIGXFSZ) |
                                                          get_signal_bit(SIGTTOU));
    dlog_syscall(SYS_rt_sigpending, &pending, sizeof pending);
    if (dlog_syscall(SYS_write, fd, text, length) < 0 && (errno == EPIPE || errno == EFBIG)) {
        uint64_t raised = get_signal_bit(errno == EPIPE ? SIGPIPE : SIGXFSZ) & ~pending;
        dlog_syscall(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    }
    dlog_restore_signals(saved_mask);
}

/* The reader of a full pipe may be waiting for this process to exit. After one timeout, no call waits again.
 */
static bool wait_until_writable(int fd)
{
    static _Atomic bool has_timed_out;
    struct pollfd request = {fd, POLLOUT, 0};
    if (dlog_syscall(SYS_ppoll, &request, 1L, &(struct timespec){!has_timed_out, 0}, NULL, 0L) != 0)
        return true;
    has_timed_out = true;
    return false;
}

void dlog_print_to_stderr(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    size_t length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (length >= sizeof text) {
        length = sizeof text;
        text[length - 1] = '\n';
    }
    if (wait_until_writable(STDERR_FILENO))
        write_without_signals(STDERR_FILENO, text, length);
}

const char *strerrordesc_np(int error) __attribute__((weak)); /* since glibc 2.32 */

const char *dlog_get_error_text(int error)
{
    if (strerrordesc_np)
        return strerrordesc_np(error) ?: "Unknown error";
    return strerror_l(error, newlocale(LC_ALL_MASK, "C", NULL));
}

/* symlinkat copies `text` before it rejects the descriptor -1, and accesses no file system. A probe that
 * reads a fixed number of bytes is faster, but Valgrind reports it as an error of the job. */
bool dlog_is_string_readable(const char *text)
{
    int saved_errno = errno;
    bool is_readable = dlog_syscall(SYS_symlinkat, text, -1, "-") != 0 && errno == EBADF;
    errno = saved_errno;
    return is_readable;
}

char *dlog_append_decimal(char *text, uint64_t number)
{
    char digits[20], *end = digits + sizeof digits, *first = end;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    text = mempcpy(text, first, end - first);
    *text = '\0';
    return text;
}

uint64_t dlog_generate_random_id(void)
{
    /* AT_RANDOM differs after each exec, the PID after each fork, and the time and count at each call. */
    static _Atomic int64_t call_count;
    int64_t seed[4] = {getpid(), dlog_read_clock_ns(CLOCK_REALTIME), call_count++};
    /* AT_RANDOM also seeds the stack protector, so only the XOR of its two halves enters a value that other
     * users can see. */
    int64_t kernel_random[2] = {0};
    const void *at_random = (const void *)getauxval(AT_RANDOM);
    if (at_random)
        memcpy(kernel_random, at_random, sizeof kernel_random);
    seed[3] = kernel_random[0] ^ kernel_random[1];
    return dlog_hash_bytes(seed, sizeof seed) | 1;
}
