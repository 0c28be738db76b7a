/* Merges the patterns of consecutive ranks that differ only by terms linear in the rank, so that they are
 * stored once. */
#ifndef DARSHAN_LOG_TRACE_RANKS_H
#define DARSHAN_LOG_TRACE_RANKS_H

#include "darshan-log/trace/rows.h"

/* Receives patterns in rank order, and sends one pattern for each group of ranks to `sink`. Mergers can form
 * a tree. Must be zero-initialized, except for the first three members. */
struct dlog_rank_merger {
    dlog_sink *sink;
    void *context;
    bool feeds_merger; /* the output goes to another merger, not to a log */
    bool past_first_group;
    struct dlog_buffer incoming; /* the header and items that are being received */
    /* The current group's first process, merged rows and file table. */
    struct dlog_buffer first_process, rows, files;
    struct dlog_buffer incoming_rows, incoming_files;
    struct dlog_trace_header group; /* header of the current group; its rank count is 0 if there is none */
    struct dlog_row_reader reader;
};

/* A dlog_sink whose context is a struct dlog_rank_merger. */
void dlog_rank_merger_write(void *merger, const void *data, size_t size);
/* Sends the last group and frees the merger. Returns false if allocation failed or the input was incomplete.
 */
bool dlog_rank_merger_finish(struct dlog_rank_merger *merger);

/* Finds the last sequence of digits in the first `end` bytes of `name` whose value is `rank`, and stores its
 * position in `file`. Returns false if there is none. */
bool dlog_find_rank_digits(const char *name, size_t end, int64_t rank, struct dlog_pattern_file *file);
/* Writes `name`, with `rank` in place of the digits that `file` locates, to `output`. Returns the length, or
 * 0 if the digits lie outside `name` or the result is too long. */
size_t dlog_format_name_for_rank(char output[DLOG_NAME_MAX + 1], const char *name,
                                 const struct dlog_pattern_file *file, int64_t rank);

#endif
