/* The counts are doubles, so that their sums and products cannot wrap around. */
#include "darshan-util/events/pattern-limits.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/events/pattern-interpreter.h"
#include "darshan-util/reader/reader-state.h"
#include "darshan-util/reader/region-access.h"

#include <stdlib.h>

#define MAX_EVENT_COUNT 1e10
#define MAX_FILE_COUNT 1e8

/* Returns an upper bound on the events of the current node, for the interpreter's rank and for each of the
 * `later_rank_count` ranks after it. */
static double estimate_node_events(const struct dlog_pattern_interpreter *interpreter,
                                   double later_rank_count)
{
    double iterations[DLOG_MAX_LOOP_DEPTH + 1] = {1}, event_count = 0;
    for (int i = 0; i < interpreter->term_count; i++) {
        const struct dlog_pattern_term *term = &interpreter->terms[i];
        if (term->row.kind == DLOG_LOOP)
            iterations[term->depth + 1] =
                iterations[term->depth] *
                ((double)term->row.size + later_rank_count * (double)MAX(term->rank_stride.size, 0));
        else
            event_count += iterations[term->depth];
    }
    return event_count;
}

/* Each row and each thread counts as an event, because it takes time even if it yields none. */
static double estimate_rank_events(struct dlog_pattern_interpreter *interpreter,
                                   enum dlog_pattern_operation operation, double later_rank_count,
                                   uint32_t thread_count)
{
    double event_count = 0;
    while (dlog_interpreter_read_node(interpreter))
        event_count +=
            operation == DLOG_EXPAND_PATTERN ? estimate_node_events(interpreter, later_rank_count) : 0;
    return MAX(event_count, (double)(interpreter->row_count + thread_count));
}

static bool check_section_limits(struct dlog_trace_cursor *cursor,
                                 struct dlog_pattern_interpreter *interpreter,
                                 struct dlog_rank_selection selection, enum dlog_pattern_operation operation)
{
    struct dlog_buffer item_buffer = {0}, files = {0};
    double event_count = 0, file_count = 0;
    for (; event_count <= MAX_EVENT_COUNT && file_count <= MAX_FILE_COUNT &&
           dlog_trace_cursor_next_process(cursor);
         item_buffer.size = 0) {
        struct dlog_selected_ranks ranks = dlog_select_process_ranks(&cursor->process, selection);
        if (ranks.first >= ranks.end)
            continue;
        double rank_count = (double)(ranks.end - ranks.first);
        struct dlog_bytes items = dlog_trace_cursor_read_all_items(cursor, &item_buffer);
        dlog_read_file_table(items, &files);
        size_t files_per_rank = files.size / sizeof(struct dlog_pattern_file);
        dlog_interpreter_begin(interpreter, items, ranks.first - cursor->process.rank);
        event_count += rank_count * estimate_rank_events(interpreter, operation, rank_count - 1,
                                                         cursor->process.thread_count);
        file_count += rank_count * (double)files_per_rank;
    }
    dlog_buffer_free(&item_buffer);
    dlog_buffer_free(&files);
    if (event_count > MAX_EVENT_COUNT)
        return dlog_trace_cursor_fail(
            cursor, "the loops expand to about %.3g events, over the limit of 10 billion events",
            event_count);
    if (file_count > MAX_FILE_COUNT)
        return dlog_trace_cursor_fail(
            cursor,
            "the file lists of the ranks have %.0f entries in total, over the limit of 100 million files",
            file_count);
    return true;
}

bool dlog_check_pattern_limits(struct dlog_reader *log, struct dlog_rank_selection selection,
                               enum dlog_pattern_operation operation)
{
    if (!dlog_reader_has_region(log, DLOG_PATTERN) || (log->pattern_limits_checked && !selection.nprocs))
        return true;
    struct dlog_trace_cursor cursor = {0};
    struct dlog_pattern_interpreter *interpreter = calloc(1, sizeof *interpreter);
    dlog_trace_cursor_begin(&cursor, log, DLOG_PATTERN);
    bool within_limits = interpreter
                             ? check_section_limits(&cursor, interpreter, selection, operation)
                             : dlog_trace_cursor_fail(&cursor, "out of memory for the pattern interpreter");
    if (within_limits && selection.rank == DLOG_EVERY_RANK && !selection.nprocs &&
        operation == DLOG_EXPAND_PATTERN)
        log->pattern_limits_checked = true;
    if (interpreter)
        dlog_buffer_free(&interpreter->reader.memory);
    free(interpreter);
    dlog_stream_free(&cursor.stream);
    return within_limits;
}
