/* Buffered output for bulk text, which callers format directly into the buffer.
 *
 * The first write error is stored in `error`, and all later output is discarded. Callers need not check each
 * call, but a long loop should stop when `error` is set. */
#ifndef DARSHAN_UTIL_SUPPORT_OUTPUT_BUFFER_H
#define DARSHAN_UTIL_SUPPORT_OUTPUT_BUFFER_H

#include <stdbool.h>
#include <string.h>

/* The capacity that output_buffer_reserve guarantees. It holds a line with several escaped names of maximum
 * length. */
enum { OUTPUT_BUFFER_RESERVE_SIZE = 1 << 19 };

struct output_buffer {
    char *end;       /* the end of the buffered text */
    char *batch_end; /* the buffer is written out once `end` reaches this address */
    char *data;
    int fd;
    int error; /* the errno value of the first failure, or 0 */
    bool pipe_resized;
};

/* Returns false, with `error` set to ENOMEM, if the buffer cannot be allocated. The only valid call is then
 * output_buffer_close. */
bool output_buffer_open(struct output_buffer *buffer, int fd);

/* Writes all buffered text; call it before anything else writes to `fd`. Returns `error`. */
int output_buffer_flush(struct output_buffer *buffer);

/* Flushes and frees the buffer, but does not close `fd`. Returns `error`. */
int output_buffer_close(struct output_buffer *buffer);

/* The slow path of output_buffer_reserve: writes all complete batches. */
void output_buffer_write_batches(struct output_buffer *buffer);

/* Returns the address at which to store up to OUTPUT_BUFFER_RESERVE_SIZE bytes, even after an error. Pass the
 * end of the stored text to output_buffer_commit. */
static inline char *output_buffer_reserve(struct output_buffer *buffer)
{
    if (buffer->end >= buffer->batch_end)
        output_buffer_write_batches(buffer);
    return buffer->end;
}

static inline void output_buffer_commit(struct output_buffer *buffer, char *end)
{
    buffer->end = end;
}

/* Like mempcpy, but copies in blocks of 32 bytes: `out` and `text` both need 32 bytes of padding. */
static inline char *output_buffer_copy_padded(char *out, const char *text, size_t size)
{
    size_t offset = 0;
    do
        memcpy(out + offset, text + offset, 32);
    while ((offset += 32) < size);
    return out + size;
}

void output_buffer_printf(struct output_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Appends `prefix` unchanged, then `text` escaped by dlog_escape_text. */
void output_buffer_print_escaped(struct output_buffer *buffer, const char *prefix, const char *text);

#endif
