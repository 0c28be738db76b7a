/* Implements darshan-events.h: iterates over the events of a DXT, exact or pattern trace. */
#include "darshan-log/base/hash.h"
#include "darshan-log/format/layers.h"
#include "darshan-log/format/module-table.h"
#include "darshan-log/trace/ranks.h"
#include "darshan-util/events/extrapolate.h"
#include "darshan-util/events/pattern-limits.h"
#include "darshan-util/reader/region-access.h"
#include "darshan-util/support/arena.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct thread_state {
    uint64_t event_counts[DLOG_LAYERS];
    double last_end_us; /* end time of the thread's previous event; pattern traces only */
};

/* The number of threads in the processes of a rank that have been read so far. */
struct rank_thread_count {
    uint64_t rank;
    uint32_t count;
};

/* The name of a per-rank file that is not in the log's name table. */
struct generated_name {
    uint64_t id;
    const char *text;
};

struct dlog_events {
    struct dlog_reader *log;
    struct dlog_rank_selection selection;
    struct dlog_event event;
    enum dlog_region region;

    /* Iteration state of a DXT trace. */
    struct dlog_segment *segments;
    size_t segment_count;

    /* Iteration state of an exact or a pattern trace. */
    struct dlog_trace_cursor cursor;
    struct dlog_selected_ranks pending_ranks; /* the current process's selected ranks not yet read */
    struct dlog_trace_clock clock;
    uint64_t dropped_count;
    uint32_t first_thread; /* the number, within its rank, of the current process's thread 0 */
    struct dlog_hash_map thread_counts;
    struct dlog_buffer threads; /* array of struct thread_state, indexed by thread */

    /* Iteration state of a pattern trace. An exact trace uses only the interpreter's row reader. */
    struct dlog_buffer items, files;
    struct dlog_buffer file_ids; /* the record id of each entry of `files`, for the current rank */
    struct dlog_hash_map generated_names;
    struct dlog_arena name_arena;
    bool exceeds_limits;
    struct dlog_extrapolation extrapolation; /* used if `selection.nprocs` is not 0 */
    struct dlog_pattern_interpreter interpreter;
};

enum dlog_trace_kind dlog_reader_trace_kind(const struct dlog_reader *log)
{
    return dlog_reader_has_region(log, DLOG_EXACT)     ? DLOG_EXACT_TRACE
           : dlog_reader_has_region(log, DLOG_PATTERN) ? DLOG_PATTERN_TRACE
           : dlog_reader_has_region(log, DLOG_DXT_POSIX) || dlog_reader_has_region(log, DLOG_DXT_MPIIO)
               ? DLOG_DXT_TRACE
               : DLOG_NO_TRACE;
}

struct dlog_events *dlog_events_open(struct dlog_reader *log, int64_t rank, int64_t nprocs,
                                     char error[DLOG_ERROR_SIZE])
{
    struct dlog_events *events = calloc(1, sizeof *events);
    if (!events) {
        snprintf(error, DLOG_ERROR_SIZE, "out of memory for an event iterator of %zu bytes", sizeof *events);
        return NULL;
    }
    events->log = log;
    events->selection =
        (struct dlog_rank_selection){rank, nprocs == dlog_reader_job(log)->nprocs ? 0 : nprocs};
    events->thread_counts = DLOG_HEAP_HASH_MAP(sizeof(struct rank_thread_count));
    events->generated_names = DLOG_HEAP_HASH_MAP(sizeof(struct generated_name));
    if (events->selection.nprocs) {
        if (!dlog_plan_extrapolation(&events->extrapolation, log, nprocs, &events->interpreter)) {
            memcpy(error, events->extrapolation.error, DLOG_ERROR_SIZE);
            dlog_events_close(events);
            return NULL;
        }
        dlog_interpreter_begin(&events->interpreter, (struct dlog_bytes){0}, 0);
    }
    events->exceeds_limits = !dlog_check_pattern_limits(log, events->selection, DLOG_EXPAND_PATTERN);
    if (dlog_reader_has_trailer_trace(log))
        dlog_trace_cursor_begin(&events->cursor, log, events->region = DLOG_EXACT);
    else
        dlog_reader_select(log, events->region = DLOG_DXT_POSIX);
    return events;
}

static const struct dlog_event *read_dxt_event(struct dlog_events *events)
{
    struct dlog_event *event = &events->event;
    while (!events->segment_count) {
        enum dlog_direction direction;
        if ((events->segment_count = dlog_reader_segments(events->log, &events->segments, &direction))) {
            event->operation = direction;
            break;
        }
        const dlog_word *record;
        while ((record = dlog_reader_next(events->log)) && events->selection.rank != DLOG_EVERY_RANK &&
               record[DLOG_RANK].i != events->selection.rank)
            continue;
        if (record) {
            event->rank = record[DLOG_RANK].i;
            event->file = record[DLOG_ID].u;
            event->layer = dlog_io_layers[dlog_find_layer_by_region(events->region)].trace_layer;
        } else if (events->region == DLOG_DXT_POSIX) {
            dlog_reader_select(events->log, events->region = DLOG_DXT_MPIIO);
        } else {
            return NULL;
        }
    }
    const struct dlog_segment *segment = events->segments++;
    events->segment_count--;
    event->number++;
    event->offset = segment->offset;
    event->size = segment->length;
    event->start = segment->start;
    event->end = segment->end;
    event->shortest = event->longest = segment->end - segment->start;
    return event;
}

/* Discards the rest of the current process, after an error has ended the cursor. Returns false. */
static bool discard_process(struct dlog_events *events)
{
    events->pending_ranks.first = events->pending_ranks.end;
    dlog_interpreter_begin(&events->interpreter, (struct dlog_bytes){0}, 0);
    return false;
}

static bool report_out_of_memory(struct dlog_events *events, const char *object)
{
    dlog_trace_cursor_fail(&events->cursor, "rank %" PRId64 ": out of memory for the %s", events->event.rank,
                           object);
    return discard_process(events);
}

__attribute__((cold, noinline)) static void report_invalid_field(struct dlog_events *events, const char *name,
                                                                 uint64_t value, uint64_t min, uint64_t end)
{
    dlog_trace_cursor_fail(
        &events->cursor, "rank %" PRId64 ": %s of an event is %" PRIu64 ", expected %" PRIu64 " to %" PRId64,
        events->event.rank, name, value, min, (int64_t)end - 1);
    discard_process(events);
}

/* Returns false, after reporting an error, if a field of the current event is outside [min, end). */
static inline bool check_event_field(struct dlog_events *events, const char *name, uint64_t value,
                                     uint64_t min, uint64_t end)
{
    if (value >= min && value < end)
        return true;
    report_invalid_field(events, name, value, min, end);
    return false;
}

/* Resets the per-thread state for the next pending rank of the current process. */
static bool begin_next_rank(struct dlog_events *events)
{
    const struct dlog_trace_header *process = &events->cursor.process;
    events->event.rank = events->pending_ranks.first++;
    struct rank_thread_count *rank_threads =
        dlog_hash_map_find_or_insert(&events->thread_counts, events->event.rank);
    size_t size = process->thread_count * sizeof(struct thread_state);
    events->threads.size = 0;
    if (!rank_threads || !dlog_buffer_extend(&events->threads, size))
        return report_out_of_memory(events, "thread table");
    memset(events->threads.data, 0, size);
    events->first_thread = rank_threads->count;
    rank_threads->count += process->thread_count;
    events->clock = dlog_make_trace_clock(process, 1e-6);
    return true;
}

/* Advances to the next process that represents a selected rank, and sets `pending_ranks`. */
static bool find_next_process(struct dlog_events *events)
{
    const struct dlog_trace_header *process = &events->cursor.process;
    while (dlog_trace_cursor_next_process(&events->cursor)) {
        events->pending_ranks = dlog_select_process_ranks(process, events->selection);
        if (events->pending_ranks.first < events->pending_ranks.end) {
            events->dropped_count += process->dropped_count;
            return true;
        }
    }
    events->pending_ranks.first = events->pending_ranks.end;
    return false;
}

/* Sets all fields of the event except its file and times, and returns the state of its thread. Returns null
 * after reporting an invalid row. */
__attribute__((always_inline)) static inline struct thread_state *
decode_event(struct dlog_events *events, const struct dlog_row *row, uint32_t thread_index)
{
    struct dlog_event *event = &events->event;
    /* `parent` is 0, or 1 plus the layer of the calling event, which must be a higher layer. */
    unsigned layer = dlog_get_event_layer(row->kind), parent = row->kind >> DLOG_PARENT_SHIFT & 0xF;
    if (!check_event_field(events, "thread", thread_index, 0, events->cursor.process.thread_count) ||
        !check_event_field(events, "layer", layer, 0, DLOG_LAYERS) ||
        (parent && !check_event_field(events, "parent layer", parent - 1, layer + 1, DLOG_LAYERS)) ||
        !check_event_field(events, "operation", dlog_get_event_operation(row->kind), 0, DLOG_OPERATION_COUNT))
        return NULL;
    struct thread_state *thread = (struct thread_state *)events->threads.data + thread_index;
    event->thread = events->first_thread + thread_index;
    event->layer = layer;
    event->operation = dlog_get_event_operation(row->kind);
    event->flags = row->kind >> 16;
    event->offset = row->offset;
    event->size = row->size;
    event->error = row->error;
    event->number = ++thread->event_counts[layer];
    event->parent_layer = parent ? parent - 1 : 0;
    event->parent = parent ? thread->event_counts[parent - 1] + 1 : 0;
    return thread;
}

static bool read_exact_block(struct dlog_events *events)
{
    struct dlog_row_reader *reader = &events->interpreter.reader;
    events->interpreter.next_row = 0;
    while (!dlog_read_block(reader, DLOG_ANY_THREAD)) {
        if (reader->failed) {
            dlog_report_block_error(&events->cursor, reader);
            return discard_process(events);
        }
        if (!(reader->remaining = dlog_trace_cursor_read_item(&events->cursor)).size &&
            !(find_next_process(events) && begin_next_rank(events)))
            return false;
    }
    dlog_convert_rows_to_timestamps(reader->rows, reader->block.count);
    return true;
}

static bool read_exact_event(struct dlog_events *events)
{
    struct dlog_pattern_interpreter *interpreter = &events->interpreter;
    struct dlog_event *event = &events->event;
    while (interpreter->next_row >= interpreter->reader.block.count)
        if (!read_exact_block(events))
            return false;
    const struct dlog_row *row = &interpreter->reader.rows[interpreter->next_row++];
    event->file = row->file;
    event->start = dlog_convert_trace_time(events->clock, row->start);
    event->end = dlog_convert_trace_time(events->clock, row->end);
    event->shortest = event->longest = event->end - event->start;
    return decode_event(events, row, interpreter->reader.block.thread);
}

/* Fills `file_ids` for `rank`. The name of a per-rank file is the name for the pattern's first rank, with the
 * rank number replaced. The log has no such names for extrapolated ranks, so they are kept here. */
static bool resolve_file_ids(struct dlog_events *events, int64_t rank)
{
    const struct dlog_pattern_file *file = (const void *)events->files.data;
    events->file_ids.size = 0;
    for (size_t remaining = events->files.size / sizeof *file; remaining--; file++) {
        char name[DLOG_NAME_MAX + 1];
        size_t length =
            file->digit_count
                ? dlog_format_name_for_rank(name, dlog_reader_name(events->log, file->id) ?: "", file, rank)
                : 0;
        if (file->digit_count && !length) {
            dlog_trace_cursor_fail(&events->cursor,
                                   "file %" PRIu64 " has no name with a rank number of %" PRIu32
                                   " digits at offset %" PRIu32,
                                   file->id, file->digit_count, file->digits_offset);
            return discard_process(events);
        }
        uint64_t id = length ? dlog_hash_bytes(name, length) : file->id;
        if (length && !dlog_events_name(events, id)) {
            struct generated_name *generated = dlog_hash_map_find_or_insert(&events->generated_names, id);
            if (!generated || !(generated->text = dlog_arena_copy_string(&events->name_arena, name, length)))
                return report_out_of_memory(events, "file names");
        }
        dlog_buffer_append(&events->file_ids, &id, sizeof id);
    }
    return !(events->file_ids.failed || events->files.failed) || report_out_of_memory(events, "file list");
}

static bool read_pattern_node(struct dlog_events *events)
{
    struct dlog_pattern_interpreter *interpreter = &events->interpreter;
    struct dlog_trace_cursor *cursor = &events->cursor;
    while (!dlog_interpreter_read_node(interpreter)) {
        if (interpreter->reader.failed) {
            dlog_report_interpreter_error(cursor, interpreter);
            return discard_process(events);
        }
        if (events->pending_ranks.first >= events->pending_ranks.end) {
            if (!find_next_process(events))
                return false;
            events->items.size = 0;
            dlog_read_file_table(dlog_trace_cursor_read_all_items(cursor, &events->items), &events->files);
        }
        if (!begin_next_rank(events) || !resolve_file_ids(events, events->event.rank))
            return false;
        dlog_interpreter_begin(interpreter, (struct dlog_bytes){events->items.data, events->items.size},
                               events->event.rank - cursor->process.rank);
        if (!events->files.size) /* Every event refers to a file, so the other ranks have no events either. */
            events->pending_ranks.first = events->pending_ranks.end;
    }
    if (!events->selection.nprocs ||
        dlog_extrapolate_node(&events->extrapolation, &cursor->process, &events->files, interpreter))
        return true;
    dlog_trace_cursor_fail(cursor, "%s", events->extrapolation.error);
    return discard_process(events);
}

static bool read_pattern_event(struct dlog_events *events)
{
    struct dlog_event *event = &events->event;
    const struct dlog_pattern_term *term;
    struct dlog_row row;
    while (!(term = dlog_interpreter_next_event(&events->interpreter, &row)))
        if (!read_pattern_node(events))
            return false;
    struct thread_state *thread = decode_event(events, &row, events->interpreter.thread);
    size_t file_count = events->file_ids.size / sizeof event->file;
    if (!thread || !check_event_field(events, "file index", row.file, 0, file_count))
        return false;
    /* Inside a loop, the times are means in nanoseconds. Outside, they are microseconds. */
    double unit_us = term->depth ? 1e-3 : 1, start_us = thread->last_end_us + (double)row.idle_time * unit_us;
    thread->last_end_us = start_us + (double)row.duration * unit_us;
    event->file = ((const uint64_t *)events->file_ids.data)[row.file];
    event->start = events->clock.origin + start_us * events->clock.step;
    event->end = events->clock.origin + thread->last_end_us * events->clock.step;
    event->shortest = (double)(term->depth ? term->min_duration : row.duration) * 1e-6;
    event->longest = (double)(term->depth ? term->max_duration : row.duration) * 1e-6;
    return true;
}

bool dlog_events_lack_posix(const struct dlog_events *events)
{
    return events->extrapolation.has_collectives;
}

const struct dlog_event *dlog_events_next(struct dlog_events *events)
{
    const struct dlog_event *event = &events->event;
    if (events->region == DLOG_EXACT) {
        if (read_exact_event(events))
            return event;
        dlog_trace_cursor_begin(&events->cursor, events->log, events->region = DLOG_PATTERN);
        events->cursor.ended |= events->exceeds_limits;
    }
    if (events->region != DLOG_PATTERN)
        return read_dxt_event(events);
    while (read_pattern_event(events))
        if (!events->extrapolation.has_collectives || event->layer != DLOG_AT_POSIX ||
            event->parent_layer != DLOG_AT_MPIIO)
            return event;
    return NULL;
}

const char *dlog_events_name(struct dlog_events *events, uint64_t file)
{
    const struct generated_name *generated = dlog_hash_map_find(&events->generated_names, file);
    return generated ? generated->text : dlog_reader_name(events->log, file);
}

uint64_t dlog_events_lost(const struct dlog_events *events)
{
    return events->dropped_count;
}

void dlog_events_close(struct dlog_events *events)
{
    if (!events)
        return;
    dlog_arena_free(&events->name_arena);
    dlog_hash_map_free(&events->generated_names);
    dlog_hash_map_free(&events->thread_counts);
    dlog_hash_map_free(&events->extrapolation.file_strides);
    dlog_stream_free(&events->cursor.stream);
    dlog_buffer_free(&events->threads);
    dlog_buffer_free(&events->items);
    dlog_buffer_free(&events->files);
    dlog_buffer_free(&events->file_ids);
    dlog_buffer_free(&events->interpreter.reader.memory);
    free(events);
}

const char *dlog_layer_name(enum dlog_layer layer)
{
    enum dlog_io_layer index = dlog_find_layer_by_trace_layer(layer);
    return index < DLOG_IO_LAYER_COUNT ? dlog_io_layers[index].name : NULL;
}

const char *dlog_operation_name(enum dlog_operation operation)
{
#define OPERATION_NAME(identifier, name) name,
    static const char *const names[] = {DLOG_OPERATIONS(OPERATION_NAME)};
    return (unsigned)operation < DLOG_OPERATION_COUNT ? names[operation] : NULL;
}
