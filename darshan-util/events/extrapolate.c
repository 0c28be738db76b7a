#include "darshan-util/events/extrapolate.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct file_stride {
    uint64_t id;
    int64_t rank_stride;
};

/* Returns false, for use in a return statement. */
__attribute__((format(printf, 2, 3))) static bool set_error(struct dlog_extrapolation *plan,
                                                            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(plan->error, sizeof plan->error, format, arguments);
    va_end(arguments);
    return false;
}

/* Returns the record id of the term's file, or 0 if each rank has its own file. */
static uint64_t get_shared_file_id(const struct dlog_buffer *files, const struct dlog_pattern_term *term)
{
    const struct dlog_pattern_file *list = (const void *)files->data;
    uint64_t index = term->row.file;
    return index < files->size / sizeof *list && !list[index].digit_count ? list[index].id : 0;
}

/* The event iterator omits the POSIX calls that MPI-IO made if the trace has collective transfers. */
static bool is_omitted_posix_call(const struct dlog_extrapolation *plan, uint32_t kind)
{
    return plan->has_collectives &&
           (kind & 0xFF00) == (DLOG_KIND(DLOG_AT_POSIX, 0, 0) | (DLOG_AT_MPIIO + 1) << DLOG_PARENT_SHIFT);
}

/* Adds `tile_growth` to `value` for each whole tile in `distance`. Returns false on overflow. */
static bool add_tile_growth(int64_t *value, int64_t distance, int64_t tile_size, int64_t tile_growth)
{
    int64_t increase;
    return !__builtin_mul_overflow(distance / tile_size, tile_growth, &increase) &&
           !__builtin_add_overflow(*value, increase, value);
}

static bool set_overflow_error(struct dlog_extrapolation *plan, int64_t rank_stride)
{
    return set_error(plan,
                     "with %" PRId64 " ranks and a rank stride of %" PRId64
                     " bytes, a file offset overflows int64_t",
                     plan->target_nprocs, rank_stride);
}

static bool scale_term(struct dlog_extrapolation *plan, struct dlog_pattern_term *term, int64_t rank_stride,
                       int64_t rank)
{
    int64_t tile_size, tile_growth, rank_displacement, rank0_offset;
    if (__builtin_mul_overflow(rank_stride, plan->traced_nprocs, &tile_size) ||
        __builtin_mul_overflow(rank_stride, plan->target_nprocs - plan->traced_nprocs, &tile_growth) ||
        __builtin_mul_overflow(term->rank_stride.offset, rank, &rank_displacement) ||
        __builtin_sub_overflow(term->row.offset, rank_displacement, &rank0_offset) ||
        (rank0_offset > 0 && !add_tile_growth(&term->row.offset, rank0_offset, tile_size, tile_growth)))
        return set_overflow_error(plan, rank_stride);
    if (dlog_get_event_operation(term->row.kind) == DLOG_OP_VIEW && term->row.size % tile_size == 0 &&
        !add_tile_growth(&term->row.size, term->row.size, tile_size, tile_growth))
        return set_overflow_error(plan, rank_stride);
    for (int level = 0; level < term->depth; level++) {
        int64_t stride = (int64_t)term->loop_strides[level].offset;
        if (stride / tile_size && stride % tile_size)
            return set_error(plan,
                             "a loop in a shared file has a stride of %" PRId64
                             " bytes, expected less than or a multiple of the %" PRId64
                             " bytes that all ranks cover",
                             stride, tile_size);
        if (!add_tile_growth(&stride, stride, tile_size, tile_growth))
            return set_overflow_error(plan, rank_stride);
        term->loop_strides[level].offset = stride;
    }
    return true;
}

bool dlog_extrapolate_node(struct dlog_extrapolation *plan, const struct dlog_trace_header *process,
                           const struct dlog_buffer *files, struct dlog_pattern_interpreter *interpreter)
{
    int64_t rank = process->rank + (int64_t)interpreter->rank_offset;
    for (int i = 0; i < interpreter->term_count; i++) {
        struct dlog_pattern_term *term = &interpreter->terms[i];
        unsigned operation = dlog_get_event_operation(term->row.kind);
        if (term->row.kind == DLOG_LOOP || is_omitted_posix_call(plan, term->row.kind))
            continue;
        /* The size of an MPI-IO open is that of its communicator. */
        if (operation == DLOG_OP_OPEN && term->row.size == plan->traced_nprocs)
            term->row.size = plan->target_nprocs;
        if (term->row.size < 0 || term->rank_stride.offset < 0)
            return set_error(plan,
                             "a call of rank %" PRId64 " has the size %" PRId64
                             " and an offset that changes by %" PRId64
                             " from rank to rank, expected at least 0 for both",
                             rank, term->row.size, term->rank_stride.offset);
        uint64_t file = get_shared_file_id(files, term);
        const struct file_stride *file_stride = dlog_hash_map_find(&plan->file_strides, file);
        /* The pattern of rank 0 alone has no rank strides, and neither has a call that all ranks make on the
         * whole file. Both use the stride of the file's other calls. */
        bool uses_file_stride =
            process->rank_count == 1 || operation == DLOG_OP_TRUNCATE || operation == DLOG_OP_VIEW_BLOCK;
        int64_t rank_stride = term->rank_stride.offset
                                  ?: uses_file_stride && file_stride ? file_stride->rank_stride
                                                                     : 0;
        if (file && rank_stride && !scale_term(plan, term, rank_stride, rank))
            return false;
    }
    return true;
}

/* Records the first positive rank stride of each shared file, and whether any transfer is collective. */
static bool analyze_node(struct dlog_extrapolation *plan, const struct dlog_buffer *files,
                         const struct dlog_pattern_interpreter *interpreter)
{
    for (int i = 0; i < interpreter->term_count; i++) {
        const struct dlog_pattern_term *term = &interpreter->terms[i];
        uint32_t kind = term->row.kind;
        uint64_t file = get_shared_file_id(files, term);
        plan->has_collectives |= dlog_is_transfer(kind) && dlog_get_event_layer(kind) == DLOG_AT_MPIIO &&
                                 kind >> 16 & DLOG_COLLECTIVE;
        if (!file || term->rank_stride.offset <= 0)
            continue;
        struct file_stride *entry = dlog_hash_map_find_or_insert(&plan->file_strides, file);
        if (!entry)
            return set_error(plan, "out of memory for the strides of %zu shared files",
                             plan->file_strides.count + 1);
        entry->rank_stride = entry->rank_stride ?: term->rank_stride.offset;
    }
    return true;
}

/* A pattern must be complete, and must represent rank 0 alone, all other ranks, or all ranks. */
static bool check_process(struct dlog_extrapolation *plan, const struct dlog_trace_header *process)
{
    int first = process->rank, last = first + process->rank_count - 1;
    if (process->dropped_count)
        return set_error(plan, "the trace of rank %d dropped %" PRIu64 " events, expected none", first,
                         process->dropped_count);
    if (!last || (first <= 1 && process->rank_count > 1 && last == plan->traced_nprocs - 1))
        return true;
    if (plan->traced_nprocs == 2)
        return set_error(
            plan, "ranks 0 and 1 differ by more than terms linear in the rank; trace at least 3 ranks");
    int lower = first > 1 ? first - 1 : last;
    return set_error(plan, "ranks %d and %d differ by more than terms linear in the rank", lower, lower + 1);
}

/* ANALYZE fills in the plan. VERIFY then extrapolates the highest rank of each pattern, to detect errors
 * early. */
enum pass { ANALYZE, VERIFY };

static bool scan_patterns(struct dlog_extrapolation *plan, struct dlog_reader *log,
                          struct dlog_pattern_interpreter *interpreter, enum pass pass)
{
    struct dlog_trace_cursor cursor = {0};
    struct dlog_buffer item_buffer = {0}, files = {0};
    const struct dlog_trace_header *process = &cursor.process;
    bool ok = true, has_multi_rank_pattern = false;
    for (dlog_trace_cursor_begin(&cursor, log, DLOG_PATTERN); ok && dlog_trace_cursor_next_process(&cursor);
         item_buffer.size = 0) {
        struct dlog_bytes items = dlog_trace_cursor_read_all_items(&cursor, &item_buffer);
        ok = check_process(plan, process);
        has_multi_rank_pattern |= process->rank_count > 1;
        dlog_read_file_table(items, &files);
        int64_t rank = pass == VERIFY && process->rank_count > 1 && plan->target_nprocs > process->rank
                           ? plan->target_nprocs - 1
                           : process->rank;
        dlog_interpreter_begin(interpreter, items, rank - process->rank);
        while (ok && dlog_interpreter_read_node(interpreter))
            ok = pass == VERIFY ? dlog_extrapolate_node(plan, process, &files, interpreter)
                                : analyze_node(plan, &files, interpreter);
        if (ok && interpreter->reader.failed && pass == VERIFY)
            ok = set_error(
                plan, "a loop's iteration count decreases from rank to rank: for rank %" PRId64 ", the %s",
                rank, interpreter->error);
        else if (ok && interpreter->reader.failed)
            ok = dlog_report_interpreter_error(&cursor, interpreter) ||
                 set_error(plan, "%s", dlog_reader_error(log));
    }
    dlog_stream_free(&cursor.stream);
    dlog_buffer_free(&item_buffer);
    dlog_buffer_free(&files);
    if (ok && !has_multi_rank_pattern)
        return set_error(
            plan, "the trace contains only rank 0; extrapolation needs a pattern that several ranks share");
    return ok;
}

bool dlog_plan_extrapolation(struct dlog_extrapolation *plan, struct dlog_reader *log, int64_t target_nprocs,
                             struct dlog_pattern_interpreter *interpreter)
{
    *plan = (struct dlog_extrapolation){dlog_reader_job(log)->nprocs, target_nprocs,
                                        DLOG_HEAP_HASH_MAP(sizeof(struct file_stride))};
    if (dlog_reader_trace_kind(log) != DLOG_PATTERN_TRACE)
        return set_error(
            plan, "the log has no pattern trace; extrapolation requires a log recorded with --trace=pattern");
    if (target_nprocs < 1 || target_nprocs > DLOG_MAX_RANKS)
        return set_error(plan, "the number of ranks is %" PRId64 ", expected 1 to %d", target_nprocs,
                         DLOG_MAX_RANKS);
    return scan_patterns(plan, log, interpreter, ANALYZE) && scan_patterns(plan, log, interpreter, VERIFY);
}
