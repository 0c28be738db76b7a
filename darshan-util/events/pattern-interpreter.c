#include "darshan-util/events/pattern-interpreter.h"
#include "darshan-log/base/wrapping-add.h"

#include <inttypes.h>
#include <stdio.h>

void dlog_interpreter_begin(struct dlog_pattern_interpreter *interpreter, struct dlog_bytes items,
                            uint64_t rank_offset)
{
    interpreter->reader.remaining = items;
    interpreter->reader.block.count = 0;
    interpreter->reader.failed = false;
    interpreter->error[0] = '\0';
    interpreter->rank_offset = rank_offset;
    interpreter->row_count = interpreter->next_row = 0;
    interpreter->term_count = interpreter->next_term = interpreter->depth = 0;
}

/* Reads the next row other than a rank stride, and applies the rank stride that precedes it, if any. */
static bool read_row(struct dlog_pattern_interpreter *interpreter, struct dlog_row *row,
                     struct dlog_rank_stride *stride)
{
    struct dlog_row_reader *reader = &interpreter->reader;
    for (*stride = (struct dlog_rank_stride){0};;
         *stride = (struct dlog_rank_stride){row->offset, row->size}) {
        for (; interpreter->next_row >= reader->block.count; interpreter->next_row = 0)
            if (!dlog_read_block(reader, DLOG_ANY_THREAD))
                return false;
        *row = reader->rows[interpreter->next_row++];
        interpreter->row_count++;
        if (row->kind != DLOG_RANK_STRIDE)
            break;
    }
    row->offset = dlog_add_with_wraparound(row->offset, interpreter->rank_offset * stride->offset);
    row->size = dlog_add_with_wraparound(row->size, interpreter->rank_offset * stride->size);
    return true;
}

/* Sets the error for an invalid `row` inside `depth` loops. A null `row` is the end of the pattern. */
__attribute__((cold)) static bool reject_row(struct dlog_pattern_interpreter *interpreter,
                                             const struct dlog_row *row, int depth)
{
    char *error = interpreter->error;
    const size_t size = sizeof interpreter->error;
    if (interpreter->reader.failed)
        *error = '\0';
    else if (!row)
        snprintf(error, size, "the pattern ends at loop depth %d, expected 0", depth);
    else if (row->kind == DLOG_LOOP_END)
        snprintf(error, size, "loop end at depth %d, expected a loop with at least 1 term before it", depth);
    else if (row->kind == DLOG_STRIDE)
        snprintf(error, size, "loop index of a stride is %" PRId32 ", expected 0 to %d", row->error,
                 depth - 1);
    else if (interpreter->term_count >= DLOG_MAX_LOOP_TERMS)
        snprintf(error, size, "term count of a loop is at least %d, expected at most %d",
                 interpreter->term_count + 1, DLOG_MAX_LOOP_TERMS);
    else if (row->kind != DLOG_LOOP)
        snprintf(error, size, "row kind is 0x%" PRIx32 ", expected an event or a loop opcode", row->kind);
    else if (row->size <= 0)
        snprintf(error, size, "iteration count is %" PRId64 ", expected at least 1", row->size);
    else
        snprintf(error, size, "loop depth is %d, expected at most %d", depth + 1, DLOG_MAX_LOOP_DEPTH);
    interpreter->reader.failed = true;
    interpreter->term_count = 0;
    return false;
}

static struct dlog_pattern_term *init_next_term(struct dlog_pattern_interpreter *interpreter, int depth)
{
    struct dlog_pattern_term *term = &interpreter->terms[interpreter->term_count];
    memset(term, 0, offsetof(struct dlog_pattern_term, loop_strides) + depth * sizeof *term->loop_strides);
    term->depth = depth;
    return term;
}

bool dlog_interpreter_read_node(struct dlog_pattern_interpreter *interpreter)
{
    int depth = 0, open_loops[DLOG_MAX_LOOP_DEPTH];
    interpreter->term_count = interpreter->next_term = interpreter->depth = 0;
    struct dlog_pattern_term *term = init_next_term(interpreter, 0);
    while (read_row(interpreter, &term->row, &term->rank_stride)) {
        const struct dlog_row *row = &term->row;
        /* The `error` member of a stride row holds the index of its loop. */
        if (row->kind == DLOG_STRIDE && row->error >= 0 && row->error < depth) {
            term->loop_strides[row->error] = (struct dlog_loop_stride){row->file, row->offset, row->size};
            continue;
        }
        if (row->kind == DLOG_DURATION_RANGE) {
            term->min_duration = row->offset;
            term->max_duration = row->size;
            continue;
        }
        bool has_capacity = interpreter->term_count < DLOG_MAX_LOOP_TERMS;
        if (row->kind == DLOG_LOOP_END && depth && open_loops[depth - 1] + 1 < interpreter->term_count)
            interpreter->terms[open_loops[--depth]].loop_end = interpreter->term_count;
        else if (has_capacity && row->kind == DLOG_LOOP && depth < DLOG_MAX_LOOP_DEPTH && row->size > 0)
            open_loops[depth++] = interpreter->term_count++;
        else if (has_capacity && dlog_get_event_operation(row->kind) < DLOG_LOOP)
            interpreter->term_count++;
        else
            return reject_row(interpreter, row, depth);
        interpreter->thread = interpreter->reader.block.thread;
        if (!depth)
            return true;
        term = init_next_term(interpreter, depth);
    }
    return depth ? reject_row(interpreter, NULL, depth) : false;
}

const struct dlog_pattern_term *dlog_interpreter_next_event(struct dlog_pattern_interpreter *interpreter,
                                                            struct dlog_row *row)
{
    const struct dlog_pattern_term *terms = interpreter->terms;
    /* At the end of a loop's body, start its next iteration or leave it. */
    while (interpreter->depth &&
           interpreter->next_term == terms[interpreter->loops[interpreter->depth - 1].term].loop_end) {
        int loop = interpreter->loops[interpreter->depth - 1].term;
        if (++interpreter->loops[interpreter->depth - 1].iteration < (uint64_t)terms[loop].row.size)
            interpreter->next_term = loop + 1;
        else
            interpreter->depth--;
    }
    if (interpreter->next_term >= interpreter->term_count)
        return NULL;
    for (; terms[interpreter->next_term].row.kind == DLOG_LOOP; interpreter->depth++) {
        interpreter->loops[interpreter->depth].term = interpreter->next_term++;
        interpreter->loops[interpreter->depth].iteration = 0;
    }
    const struct dlog_pattern_term *term = &terms[interpreter->next_term++];
    *row = term->row;
    for (int level = 0; level < term->depth; level++) {
        uint64_t iteration = interpreter->loops[term->depth - 1 - level].iteration;
        row->file += iteration * term->loop_strides[level].file;
        row->offset = dlog_add_with_wraparound(row->offset, iteration * term->loop_strides[level].offset);
        row->size = dlog_add_with_wraparound(row->size, iteration * term->loop_strides[level].size);
    }
    return term;
}

bool dlog_report_block_error(struct dlog_trace_cursor *cursor, const struct dlog_row_reader *reader)
{
    if (reader->memory.failed)
        return dlog_trace_cursor_fail(cursor, "rank %" PRId32 ": out of memory for the block decoder",
                                      cursor->process.rank);
    return dlog_trace_cursor_fail(cursor,
                                  "rank %" PRId32 ", thread %" PRIu32 ": corrupt block of %" PRIu32
                                  " bytes: it does not decode to the row count in its header (at most %d)",
                                  cursor->process.rank, reader->block.thread, reader->block.size,
                                  DLOG_BLOCK_ROWS);
}

bool dlog_report_interpreter_error(struct dlog_trace_cursor *cursor,
                                   const struct dlog_pattern_interpreter *interpreter)
{
    if (!*interpreter->error)
        return dlog_report_block_error(cursor, &interpreter->reader);
    return dlog_trace_cursor_fail(cursor, "rank %" PRIu64 ", row %" PRIu64 ": %s",
                                  cursor->process.rank + interpreter->rank_offset, interpreter->row_count - 1,
                                  interpreter->error);
}
