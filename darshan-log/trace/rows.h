/* Writes and reads sequences of trace rows of any length, block by block. */
#ifndef DARSHAN_LOG_TRACE_ROWS_H
#define DARSHAN_LOG_TRACE_ROWS_H

#include "darshan-log/trace/section.h"

/* Convert the times of one block's rows from start and end to idle time and duration, and back. */
void dlog_convert_rows_to_idle_times(struct dlog_row *rows, size_t count);
void dlog_convert_rows_to_timestamps(struct dlog_row *rows, size_t count);

/* Encodes rows in blocks, which it appends to `output`. Must be zero-initialized. A failure sets
 * `output.failed`. */
struct dlog_row_writer {
    struct dlog_buffer output;
    struct dlog_buffer memory;
    uint32_t thread, count;
};

void dlog_write_row(struct dlog_row_writer *writer, uint32_t thread, const struct dlog_row *row);
void dlog_end_block(struct dlog_row_writer *writer);
/* Appends a pattern's file table. `files` is an array of struct dlog_pattern_file. */
void dlog_write_file_table(struct dlog_row_writer *writer, const struct dlog_buffer *files);
void dlog_row_writer_free(struct dlog_row_writer *writer);

/* Decodes the blocks of a sequence of items. Must be zero-initialized, except for the input bytes, which the
 * caller may replace at any time. */
struct dlog_row_reader {
    struct dlog_bytes remaining;
    struct dlog_buffer memory;
    struct dlog_item block;
    struct dlog_row *rows;
    bool failed; /* a block is corrupt, or allocation failed */
};

enum { DLOG_ANY_THREAD = -1 };

/* Decodes the next block of `thread`, which may be DLOG_ANY_THREAD. Returns false at the end of the input and
 * on failure. */
bool dlog_read_block(struct dlog_row_reader *reader, int64_t thread);
/* Replaces the contents of `files` with the entries of all file tables among `items`. */
void dlog_read_file_table(struct dlog_bytes items, struct dlog_buffer *files);

#endif
