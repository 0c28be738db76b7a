/* Executes system calls in a worker process, so that the caller can stop waiting for an unresponsive file
 * system. A thread would not do: one in uninterruptible sleep keeps its process from being reaped.
 *
 * The worker shares the caller's memory, but has none of its descriptors. It blocks all signals, runs no fork
 * handlers and no libc code, sends no SIGCHLD, and is not reported by wait without __WALL. Nothing here calls
 * malloc. file-io.h has the usual file operations. */
#ifndef DARSHAN_LOG_BASE_IO_WORKER_H
#define DARSHAN_LOG_BASE_IO_WORKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { DLOG_IO_TIMEOUT_SECONDS = 8, DLOG_IO_MAX_OUTPUT_SIZE = 1 << 16 };

/* A null or zero-initialized worker executes each call in the calling thread, without a timeout. */
struct dlog_io_worker {
    struct dlog_io_channel *channel; /* null if there is no worker process */
    pid_t pid, parent_pid;
    int error; /* if not 0, every call fails with this errno value */
    uint64_t directory_hash;
    uint64_t written_size; /* extends the timeout, because one call may have to flush all of these bytes */
};

struct dlog_io_request {
    long number, arguments[6];
    /* If the call writes to memory: the size of that buffer, and the index of its address in `arguments`. */
    size_t output_size;
    int output_index;
};

/* Only the runtime sets this. Otherwise no worker process is created, and calls have no timeout. */
extern bool dlog_uses_io_workers;

/* Starts a worker for the files in `directory`. If no process can be created, the calls are executed directly
 * if `directory` is on a local file system, and fail otherwise. If the most recent timeout of this process
 * was in `directory`, they fail immediately. */
void dlog_io_worker_start(struct dlog_io_worker *worker, const char *directory);
/* The worker's descriptors must be closed first. Preserves errno. */
void dlog_io_worker_stop(struct dlog_io_worker *worker);

/* Returns the call's result, or -1 with errno set. After DLOG_IO_TIMEOUT_SECONDS, the worker is killed, and
 * this and all later calls fail with ETIMEDOUT. */
long dlog_io_execute(struct dlog_io_worker *worker, const struct dlog_io_request *request);

/* Like syscall, for a call that does not write to memory. */
#define DLOG_IO_CALL(worker, number, ...) DLOG_IO_CALL_PADDED(worker, number, __VA_ARGS__, 0, 0, 0, 0, 0)
#define DLOG_IO_CALL_PADDED(worker, number, a, b, c, d, e, ...) \
    dlog_io_execute( \
        worker, &(struct dlog_io_request){number, {(long)(a), (long)(b), (long)(c), (long)(d), (long)(e)}})

/* Returns whether a killed worker has not terminated. It keeps the caller's mappings, and the file locks that
 * they hold, beyond the caller's exit or exec. */
bool dlog_has_abandoned_io_worker(void);

#endif
