/* Checks an address that the application passes to an asynchronous call. A wrapper must read the request
 * before the kernel does, and the kernel answers an invalid address with EFAULT where the wrapper would
 * crash. */
#ifndef DARSHAN_RUNTIME_MODULES_POSIX_USER_MEMORY_H
#define DARSHAN_RUNTIME_MODULES_POSIX_USER_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/uio.h>

/* Returns whether the `size` bytes at `address` can be read. It preserves errno. */
bool drt_is_readable(const void *address, size_t size);

static inline bool drt_is_vector_readable(const struct iovec *vector, size_t count)
{
    return count <= UIO_MAXIOV && drt_is_readable(vector, count * sizeof *vector);
}

#endif
