/* A growable byte buffer that never calls malloc, so that a log can be written from _exit in a signal
 * handler. It must be zero-initialized. After one allocation failure `failed` stays set, so a caller can
 * check once at the end. */
#ifndef DARSHAN_LOG_BASE_BUFFER_H
#define DARSHAN_LOG_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

struct dlog_bytes {
    const char *data;
    size_t size;
};

struct dlog_buffer {
    char *data;
    size_t size, capacity;
    bool failed;
};

/* A callback that receives a byte stream in chunks of any size. */
typedef void dlog_sink(void *context, const void *data, size_t size);

/* Adds `size` bytes and returns a pointer to them, or null on failure. They are zero unless the caller has
 * reduced `buffer->size` before. `buffer->data` may move. */
void *dlog_buffer_extend(struct dlog_buffer *buffer, size_t size);
bool dlog_buffer_append(struct dlog_buffer *buffer, const void *data, size_t size);
/* Appends the contents of the file at `path`, and a NUL that `buffer->size` does not count. Fails with EFBIG
 * if the buffer would exceed `max_size` bytes. */
bool dlog_buffer_append_file(struct dlog_buffer *buffer, const char *path, size_t max_size);
void dlog_buffer_free(struct dlog_buffer *buffer);

#endif
