/* Tracks asynchronous requests, for POSIX AIO and libaio. A request is counted when the application first
 * observes its completion, and is timed from its submission. Its key is the address of its control block. */
#ifndef DARSHAN_RUNTIME_MODULES_POSIX_ASYNC_H
#define DARSHAN_RUNTIME_MODULES_POSIX_ASYNC_H

#include "darshan-runtime/modules/posix/read-write.h"

/* Must be called before the real submission, because the completion can be signalled before that returns.
 * `transfer.bytes` is the requested size. */
void drt_register_async_request(const void *key, int fd, struct drt_transfer transfer);
/* Discards a request whose submission failed. */
void drt_cancel_async_request(const void *key);
/* Counts a request, if it is still registered. `bytes` is negative if the request failed. */
void drt_complete_async_request(const void *key, int64_t bytes);

#endif
