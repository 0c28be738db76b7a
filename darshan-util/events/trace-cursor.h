/* Iterates over the processes of a log's EXACT or PATTERN section, and over the items of each process. An
 * error ends the iteration, and is reported through dlog_reader_error. */
#ifndef DARSHAN_UTIL_EVENTS_TRACE_CURSOR_H
#define DARSHAN_UTIL_EVENTS_TRACE_CURSOR_H

#include "darshan-log/trace/section.h"
#include "darshan-util/include/darshan-events.h"
#include "darshan-util/reader/region-stream.h"

/* A zero-initialized cursor is ready for dlog_trace_cursor_begin, and can read one section after another.
 * Free it with dlog_stream_free(&cursor->stream). */
struct dlog_trace_cursor {
    struct dlog_reader *log;
    enum dlog_region region;
    struct dlog_stream stream;
    struct dlog_trace_header process; /* the header of the current process */
    uint64_t remaining_size;          /* size in bytes of the current process's unread items */
    bool ended;
};

void dlog_trace_cursor_begin(struct dlog_trace_cursor *cursor, struct dlog_reader *log,
                             enum dlog_region region);
/* Skips the unread items, and reads the next process header. Returns false after the last process. */
bool dlog_trace_cursor_next_process(struct dlog_trace_cursor *cursor);
/* Returns the next item of the process, with its header, or an empty range after the last. The bytes are
 * valid until the next call. */
struct dlog_bytes dlog_trace_cursor_read_item(struct dlog_trace_cursor *cursor);
/* Appends the unread items of the process to `items`, and returns the appended range. */
struct dlog_bytes dlog_trace_cursor_read_all_items(struct dlog_trace_cursor *cursor,
                                                   struct dlog_buffer *items);
/* Reports an error in the section, ends the iteration and returns false. */
bool dlog_trace_cursor_fail(struct dlog_trace_cursor *cursor, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

struct dlog_rank_selection {
    int64_t rank;   /* the selected rank, or DLOG_EVERY_RANK */
    int64_t nprocs; /* the job size to extrapolate a pattern to, or 0 for the traced size */
};

struct dlog_selected_ranks {
    int64_t first, end; /* the range is empty unless first < end */
};

/* Returns the ranks of `selection` that `process` represents. */
struct dlog_selected_ranks dlog_select_process_ranks(const struct dlog_trace_header *process,
                                                     struct dlog_rank_selection selection);

#endif
