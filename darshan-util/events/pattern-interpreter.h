/* Executes the loops of a pattern trace for one rank, and yields the events.
 *
 * A pattern is a sequence of nodes. A node is a single event, or an outermost loop with everything inside it.
 * The interpreter decodes one node at a time into an array of terms. */
#ifndef DARSHAN_UTIL_EVENTS_PATTERN_INTERPRETER_H
#define DARSHAN_UTIL_EVENTS_PATTERN_INTERPRETER_H

#include "darshan-log/trace/rows.h"
#include "darshan-util/events/trace-cursor.h"

/* An event, or the start of a loop whose iteration count is `row.size`. */
struct dlog_pattern_term {
    struct dlog_row row;
    struct dlog_rank_stride {
        int64_t offset, size;
    } rank_stride; /* the increments from one rank to the next; `row` already includes them */
    int64_t min_duration, max_duration;
    int depth;    /* the number of enclosing loops */
    int loop_end; /* index of the first term after the loop body; loop terms only */
    struct dlog_loop_stride {
        uint64_t file, offset, size;
    } loop_strides[DLOG_MAX_LOOP_DEPTH]; /* the increments for each iteration, innermost loop first */
};

/* A zero-initialized interpreter is ready for dlog_interpreter_begin. Free `reader.memory` after use. */
struct dlog_pattern_interpreter {
    struct dlog_row_reader reader;
    size_t next_row;      /* index of the next row in the current block */
    uint64_t row_count;   /* rows read since dlog_interpreter_begin */
    uint64_t rank_offset; /* the rank, relative to the first rank of the pattern */
    uint32_t thread;      /* thread index of the current node */
    int term_count, next_term, depth;
    struct {
        int term;
        uint64_t iteration;
    } loops[DLOG_MAX_LOOP_DEPTH]; /* the running loops, outermost first */
    struct dlog_pattern_term terms[DLOG_MAX_LOOP_TERMS + 1];
    char error[96]; /* the reason for `reader.failed`, or empty if a block could not be decoded */
};

void dlog_interpreter_begin(struct dlog_pattern_interpreter *interpreter, struct dlog_bytes items,
                            uint64_t rank_offset);
/* Decodes the next node. Returns false at the end of the items, or on an error, which sets `reader.failed`.
 */
bool dlog_interpreter_read_node(struct dlog_pattern_interpreter *interpreter);
/* Returns the term of the node's next event, or null after the last. Stores the event's values for the
 * current iteration in `row`. */
const struct dlog_pattern_term *dlog_interpreter_next_event(struct dlog_pattern_interpreter *interpreter,
                                                            struct dlog_row *row);

/* Reports through `cursor` that `reader` could not decode a block. Returns false. */
bool dlog_report_block_error(struct dlog_trace_cursor *cursor, const struct dlog_row_reader *reader);
/* Reports through `cursor` why dlog_interpreter_read_node failed. Returns false. */
bool dlog_report_interpreter_error(struct dlog_trace_cursor *cursor,
                                   const struct dlog_pattern_interpreter *interpreter);

#endif
