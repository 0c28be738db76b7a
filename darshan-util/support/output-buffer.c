#include "darshan-util/support/output-buffer.h"

#include "darshan-util/support/escape.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Writes are multiples of BATCH_SIZE: files and pipes accept whole pages a third faster than whole lines. */
enum { BATCH_SIZE = 1 << 16, PIPE_SIZE = 1 << 20 };

bool output_buffer_open(struct output_buffer *buffer, int fd)
{
    char *data = malloc(BATCH_SIZE + OUTPUT_BUFFER_RESERVE_SIZE);
    *buffer = (struct output_buffer){.end = data, .data = data, .fd = fd, .error = data ? 0 : ENOMEM};
    if (data)
        buffer->batch_end = data + BATCH_SIZE;
    return data != NULL;
}

/* Writes the first `size` buffered bytes and removes them from the buffer. */
static void write_prefix(struct output_buffer *buffer, size_t size)
{
    for (size_t offset = 0; offset < size && !buffer->error;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(buffer->fd, buffer->data + offset, size - offset));
        if (written > 0)
            offset += written;
        else
            buffer->error = written < 0 ? errno : EIO;
    }
    buffer->end -= size;
    memmove(buffer->data, buffer->data + size, buffer->end - buffer->data);
}

int output_buffer_flush(struct output_buffer *buffer)
{
    if (buffer->end != buffer->data)
        write_prefix(buffer, buffer->end - buffer->data);
    return buffer->error;
}

int output_buffer_close(struct output_buffer *buffer)
{
    output_buffer_flush(buffer);
    free(buffer->data);
    buffer->data = buffer->end = buffer->batch_end = NULL;
    return buffer->error;
}

void output_buffer_write_batches(struct output_buffer *buffer)
{
    /* One batch fills a pipe of the default size, so the writer and the reader could not run concurrently.
     * The fcntl call fails without effect if `fd` is not a pipe. */
    if (!buffer->pipe_resized)
        fcntl(buffer->fd, F_SETPIPE_SZ, PIPE_SIZE);
    buffer->pipe_resized = true;
    write_prefix(buffer, (size_t)(buffer->end - buffer->data) / BATCH_SIZE * BATCH_SIZE);
}

void output_buffer_printf(struct output_buffer *buffer, const char *format, ...)
{
    char *out = output_buffer_reserve(buffer);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(out, OUTPUT_BUFFER_RESERVE_SIZE, format, arguments);
    va_end(arguments);
    if (length >= OUTPUT_BUFFER_RESERVE_SIZE)
        length = OUTPUT_BUFFER_RESERVE_SIZE - 1;
    output_buffer_commit(buffer, out + (length < 0 ? 0 : length));
}

void output_buffer_print_escaped(struct output_buffer *buffer, const char *prefix, const char *text)
{
    char *out = stpcpy(output_buffer_reserve(buffer), prefix);
    output_buffer_commit(buffer, dlog_escape_text(out, text, strnlen(text, OUTPUT_BUFFER_RESERVE_SIZE / 8)));
}
