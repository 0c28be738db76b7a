#include "darshan-log/base/buffer.h"
#include "darshan-log/base/sys.h"

#include <errno.h>
#include <string.h>

enum { INITIAL_CAPACITY = 1 << 18 };

static bool grow_buffer(struct dlog_buffer *buffer, size_t size)
{
    size_t capacity = buffer->capacity ? buffer->capacity : INITIAL_CAPACITY;
    while (capacity && capacity - buffer->size < size)
        capacity *= 2;
    void *data = dlog_resize_pages(buffer->data, buffer->capacity, capacity);
    if (!data)
        return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void *dlog_buffer_extend(struct dlog_buffer *buffer, size_t size)
{
    if (buffer->failed ||
        ((!buffer->data || buffer->capacity - buffer->size < size) && !grow_buffer(buffer, size))) {
        buffer->failed = true;
        errno = ENOMEM;
        return NULL;
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

bool dlog_buffer_append(struct dlog_buffer *buffer, const void *data, size_t size)
{
    void *end = dlog_buffer_extend(buffer, size);
    if (end && size)
        memcpy(end, data, size);
    return end != NULL;
}

bool dlog_buffer_append_file(struct dlog_buffer *buffer, const char *path, size_t max_size)
{
    enum { READ_SIZE = 1 << 16 };
    int fd = dlog_sys_open(path, O_RDONLY, 0);
    if (fd < 0)
        return false;
    long bytes_read = -1;
    for (char *destination; (destination = dlog_buffer_extend(buffer, READ_SIZE));) {
        bytes_read = dlog_syscall(SYS_read, fd, destination, READ_SIZE);
        buffer->size -= READ_SIZE - (bytes_read > 0 ? bytes_read : 0);
        if (bytes_read <= 0) {
            *destination = '\0';
            break;
        }
        if (buffer->size > max_size) {
            errno = EFBIG;
            break;
        }
    }
    int saved_errno = errno;
    dlog_sys_close(fd);
    errno = saved_errno;
    return bytes_read == 0;
}

void dlog_buffer_free(struct dlog_buffer *buffer)
{
    if (buffer->data)
        munmap(buffer->data, buffer->capacity);
    *buffer = (struct dlog_buffer){0};
}
