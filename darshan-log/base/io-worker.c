#include "darshan-log/base/io-worker.h"
#include "darshan-log/base/debug-tools.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/mounts.h"
#include "darshan-log/base/raw-syscall.h"
#include "darshan-log/base/sys.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif
enum { UNSHARE_BEFORE_CLOSE = 2 }; /* CLOSE_RANGE_UNSHARE */

enum { TERMINATED, IDLE, BUSY };

/* A call that completes after its timeout writes only to this memory, which is then never unmapped. */
struct dlog_io_channel {
    _Atomic int state; /* a futex; the kernel sets it to TERMINATED when the worker exits */
    pid_t parent_pid;
    struct dlog_io_request request;
    long result;
    _Alignas(16) char stack[2048];
    char output[DLOG_IO_MAX_OUTPUT_SIZE];
};

bool dlog_uses_io_workers;
static _Atomic uint64_t unresponsive_directory_hash;
static _Atomic bool has_abandoned_worker;

/* The sanitizers intercept clone, and treat it as fork. */
DLOG_GLIBC_ONLY int clone_without_interception(int (*function)(void *), void *stack, int flags,
                                               void *argument, ...) __asm__("__clone");

static DLOG_UNINSTRUMENTED void set_state(struct dlog_io_channel *channel, int expected, int state)
{
    if (__atomic_compare_exchange_n((int *)&channel->state, &expected, state, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST))
        DLOG_RAW_SYSCALL(SYS_futex, (long)&channel->state, FUTEX_WAKE, 1);
}

static DLOG_UNINSTRUMENTED int serve_requests(void *argument)
{
    struct dlog_io_channel *channel = argument;
    DLOG_RAW_SYSCALL(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    DLOG_RAW_SYSCALL(SYS_prctl, PR_SET_NAME, (long)"darshan-io");
    long parent_pid = DLOG_RAW_SYSCALL(SYS_getppid, 0); /* 0 if the parent is in an outer PID namespace */
    while (parent_pid <= 0 || parent_pid == channel->parent_pid) {
        while (channel->state != BUSY)
            DLOG_RAW_SYSCALL(SYS_futex, (long)&channel->state, FUTEX_WAIT, IDLE);
        channel->result = dlog_execute_system_call(channel->request.number, channel->request.arguments);
        set_state(channel, BUSY, IDLE);
    }
    return 0;
}

/* Returns false at the timeout. Time during which the job is suspended does not count. */
static bool wait_while_busy(struct dlog_io_channel *channel, int64_t timeout_ns)
{
    const int64_t interval_ns = DLOG_NS_PER_SECOND / 4;
    while (channel->state == BUSY && timeout_ns > 0) {
        int64_t start_ns = dlog_read_clock_ns(CLOCK_MONOTONIC);
        DLOG_RAW_SYSCALL(SYS_futex, (long)&channel->state, FUTEX_WAIT, BUSY,
                         (long)&(struct timespec){.tv_nsec = interval_ns});
        int64_t elapsed_ns = dlog_read_clock_ns(CLOCK_MONOTONIC) - start_ns;
        timeout_ns -= DLOG_CLAMP(elapsed_ns, 100, interval_ns);
    }
    return channel->state != BUSY;
}

/* Frees the resources of a worker that is exiting. */
static void reap_worker(struct dlog_io_worker *worker, bool may_block)
{
    enum { MAX_POLL_COUNT = 25, POLL_INTERVAL_NS = 20000000 };
    long result;
    for (int poll_count = 0; poll_count < MAX_POLL_COUNT; poll_count++) {
        result = DLOG_RAW_SYSCALL(SYS_wait4, worker->pid, 0, (int)(__WCLONE | (may_block ? 0 : WNOHANG)));
        if (result && result != -EINTR)
            break;
        DLOG_RAW_SYSCALL(SYS_futex, (long)&(int){0}, FUTEX_WAIT, 0,
                         (long)&(struct timespec){.tv_nsec = POLL_INTERVAL_NS});
    }
    if (worker->channel->state == TERMINATED)
        munmap(worker->channel, sizeof *worker->channel);
    else
        has_abandoned_worker = true;
    worker->channel = NULL;
}

/* Returns false if the worker has terminated, or was killed at the timeout. */
static bool submit_request(struct dlog_io_worker *worker, const struct dlog_io_request *request)
{
    enum { MIN_FLUSH_BYTES_PER_SECOND = 8 << 20 };
    struct dlog_io_channel *channel = worker->channel;
    channel->request = *request;
    if (request->output_size)
        channel->request.arguments[request->output_index] = (long)channel->output;
    set_state(channel, IDLE, BUSY);
    int64_t timeout_seconds =
        DLOG_IO_TIMEOUT_SECONDS + (int64_t)(worker->written_size / MIN_FLUSH_BYTES_PER_SECOND);
    bool has_timed_out = !wait_while_busy(channel, timeout_seconds * DLOG_NS_PER_SECOND);
    if (!has_timed_out && channel->state == IDLE)
        return true;
    if (has_timed_out) {
        DLOG_RAW_SYSCALL(SYS_kill, worker->pid, SIGKILL);
        unresponsive_directory_hash = worker->directory_hash;
    }
    worker->error = has_timed_out ? ETIMEDOUT : ECANCELED;
    reap_worker(worker, !has_timed_out && request->number == SYS_exit);
    return false;
}

long dlog_io_execute(struct dlog_io_worker *worker, const struct dlog_io_request *request)
{
    const long *arguments = request->arguments;
    if (!worker || (!worker->channel && !worker->error))
        return dlog_syscall(request->number, arguments[0], arguments[1], arguments[2], arguments[3],
                            arguments[4], arguments[5]);
    long result =
        worker->channel && submit_request(worker, request) ? worker->channel->result : -worker->error;
    if (result < 0) {
        errno = (int)-result;
        return -1;
    }
    if (request->output_size) /* A read returns its length, and a query returns 0. */
        memcpy((void *)arguments[request->output_index], worker->channel->output,
               result ? MIN((size_t)result, request->output_size) : request->output_size);
    return result;
}

/* After unshare(CLONE_NEWPID), the first child becomes the namespace's init process, and its exit makes every
 * later fork fail. Until that child exists, some kernels have the namespace's link without a target. */
static bool has_unshared_pid_namespace(void)
{
    const char *path = "/proc/thread-self/ns/pid_for_children";
    struct stat for_children, own;
    if (dlog_sys_fstatat(AT_FDCWD, path, &for_children, 0) != 0)
        return errno == ENOENT && dlog_sys_fstatat(AT_FDCWD, path, &for_children, AT_SYMLINK_NOFOLLOW) == 0;
    return dlog_sys_fstatat(AT_FDCWD, "/proc/thread-self/ns/pid", &own, 0) == 0 &&
           own.st_ino != for_children.st_ino;
}

static bool create_process(struct dlog_io_worker *worker, int flags)
{
    struct dlog_io_channel *channel = dlog_allocate_pages(sizeof *channel);
    uint64_t all_signals = UINT64_MAX, saved_mask = 0;
    if (!channel)
        return false;
    channel->state = IDLE;
    channel->parent_pid = worker->parent_pid = getpid();
    DLOG_RAW_SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all_signals, (long)&saved_mask,
                     sizeof all_signals);
    worker->pid = clone_without_interception(serve_requests, channel->stack + sizeof channel->stack,
                                             CLONE_VM | CLONE_CHILD_CLEARTID | flags, channel, NULL, NULL,
                                             &channel->state);
    DLOG_RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, (long)&saved_mask, 0, sizeof saved_mask);
    if (worker->pid > 0)
        worker->channel = channel;
    else
        munmap(channel, sizeof *channel);
    return worker->pid > 0;
}

static void close_listed_descriptor(const char *name, void *worker)
{
    int fd = 0;
    while (*name)
        fd = 10 * fd + *name++ - '0';
    if (fd) /* Descriptor 0 is the directory that is being listed. */
        dlog_io_close(worker, fd);
}

/* Closing a copy of a descriptor can flush its file, so close_range is preferred, which avoids the copies.
 * Linux has it since 5.9. */
static bool create_process_without_descriptors(struct dlog_io_worker *worker)
{
    enum { DEFAULT_DESCRIPTOR_LIMIT = 1024 };
    if (!create_process(worker, CLONE_FILES))
        return false;
    if (DLOG_IO_CALL(worker, SYS_close_range, 0, ~0U, UNSHARE_BEFORE_CLOSE) == 0 ||
        worker->error == ETIMEDOUT)
        return true;
    dlog_io_worker_stop(worker);
    if (!create_process(worker, 0))
        return false;
    dlog_io_close(worker, 0);
    if (!dlog_io_list_directory(worker, "/proc/self/fd", close_listed_descriptor, worker))
        for (int fd = 1; fd < DEFAULT_DESCRIPTOR_LIMIT; fd++)
            dlog_io_close(worker, fd);
    return true;
}

void dlog_io_worker_start(struct dlog_io_worker *worker, const char *directory)
{
    *worker = (struct dlog_io_worker){.directory_hash = dlog_hash_bytes(directory, strlen(directory)) | 1};
    if (!dlog_uses_io_workers)
        return;
    if (worker->directory_hash == unresponsive_directory_hash) {
        worker->error = ETIMEDOUT;
        return;
    }
    /* Valgrind terminates a program that calls clone with CLONE_VM, other than for a thread or vfork. */
    bool is_permitted =
        !dlog_are_system_calls_disabled && !dlog_is_under_valgrind() && !has_unshared_pid_namespace();
    if (is_permitted && create_process_without_descriptors(worker))
        return;
    int error = is_permitted ? errno : ENOTSUP;
    worker->error = dlog_is_local_path(NULL, directory) ? 0 : error;
}

void dlog_io_worker_stop(struct dlog_io_worker *worker)
{
    int saved_errno = errno;
    if (worker->channel && worker->parent_pid == getpid())
        submit_request(worker, &(struct dlog_io_request){SYS_exit});
    *worker = (struct dlog_io_worker){.directory_hash = worker->directory_hash};
    errno = saved_errno;
}

bool dlog_has_abandoned_io_worker(void)
{
    return has_abandoned_worker;
}
