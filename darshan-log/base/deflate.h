/* Compresses data to a sequence of zlib streams in a buffer, without malloc. */
#ifndef DARSHAN_LOG_BASE_DEFLATE_H
#define DARSHAN_LOG_BASE_DEFLATE_H

#include "darshan-log/base/buffer.h"

#include <zlib.h>

/* Must be zero-initialized. A failure sets `output.failed`. The caller may empty `output` at any time. */
struct dlog_deflater {
    struct dlog_buffer output;
    bool has_records; /* hint: the input is counter records, for which a longer match search is worthwhile */
    bool is_small_input; /* hint: the input is a few kilobytes, for which small zlib tables are enough */
    z_stream stream;
    char *arena; /* memory from which zlib allocates its state */
    size_t arena_used;
};

void dlog_deflater_write(struct dlog_deflater *deflater, const void *data, size_t size);
/* Ends the current stream, if there is one. Further data begins a new stream. */
void dlog_deflater_finish(struct dlog_deflater *deflater);
void dlog_deflater_free(struct dlog_deflater *deflater);

#endif
