/* Counts POSIX reads and writes, for wrappers outside read-write.c. */
#ifndef DARSHAN_RUNTIME_MODULES_POSIX_READ_WRITE_H
#define DARSHAN_RUNTIME_MODULES_POSIX_READ_WRITE_H

#include "darshan-runtime/process/thread.h"

#include <sys/uio.h>

enum { DRT_CURRENT_POSITION = -1 };

struct drt_transfer {
    enum dlog_direction direction;
    int64_t bytes;  /* bytes transferred; negative if the call failed */
    int64_t offset; /* file offset, or DRT_CURRENT_POSITION */
    /* Buffer address; for vectored I/O, that of an unaligned buffer, or 0 if all are aligned. */
    uintptr_t address;
    struct drt_span span;
};

/* Sets `transfer->bytes` to the total length of the `count` buffers in `vector`, and sets
 * `transfer->address`. */
void drt_describe_vector(struct drt_transfer *transfer, const struct iovec *vector, size_t count);

/* Counts a synchronous read or write on any descriptor. It calls drt_begin_counting itself. */
void drt_count_transfer(int fd, const struct drt_transfer *transfer);

/* If not null, drt_count_transfer calls this first, and does nothing more if it returns true. */
extern bool (*drt_transfer_observer)(int fd, const struct drt_transfer *transfer) HIDDEN;

/* The per-thread state for asynchronous I/O. */
struct drt_async_state {
    int64_t last_transfer_end;       /* end time of the last asynchronous transfer, in ticks */
    struct dlog_record *ring_record; /* the pinned record of the last transfer submitted to io_uring */
    enum dlog_direction ring_direction;
};

/* Returns the asynchronous I/O state of `thread`, or null if memory is exhausted. */
static inline struct drt_async_state *drt_get_async_state(struct drt_thread *thread)
{
    return drt_get_layer_state(thread, DLOG_AT_POSIX, sizeof(struct drt_async_state));
}

/* Counts an asynchronous transfer in the pinned `record`. Time in which the thread's transfers overlap is
 * counted only once. */
void drt_count_async_transfer(struct drt_thread *thread, struct dlog_record *record,
                              struct drt_transfer transfer);

#endif
