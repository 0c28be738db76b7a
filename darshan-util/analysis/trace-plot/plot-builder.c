#include "darshan-util/analysis/trace-plot/plot-builder.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/analysis/model/layer-classes.h"
#include "darshan-util/analysis/trace-plot/phases.h"
#include "darshan-util/events/file-view.h"
#include "darshan-util/support/top-n.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PLOTS = 64,
    MAX_TOTAL_RECTS = 32000,
    INITIAL_GRID_BITS = 16, /* a grid starts with up to 2^16 cells along each axis */
};
#define MAX_EVENTS (INT64_C(1) << 28)

/* The state of one file at one layer. It is a row of a hash map. */
struct plot_series {
    uint64_t key;
    struct trace_plot plot;
    struct plot_rect bounds;
    struct file_view *view; /* the current MPI-IO file view, or null */
    bool is_standard_stream, is_library;
    bool coarsen_time_next;       /* the two axes are coarsened alternately */
    size_t max_rects;             /* 0 if the series is not plotted */
    int time_shift, offset_shift; /* log2 of a cell's width and height */
    struct dlog_hash_map cells;   /* rows of struct plot_rect */
    struct plot_rect *last_cell;
};

struct plot_builder {
    struct analysis_context *context;
    struct analysis_trace *trace;
    struct dlog_hash_map *series_map;
    struct plot_series *last_series;
    struct plot_rect bounds; /* the bounding box of all transfers */
    bool has_posix;
    bool out_of_memory; /* context_abort is deferred, because it would leak the event reader and the cells */
    struct phase_builder *phases;
};

static void merge_rect(struct plot_rect *target, const struct plot_rect *source)
{
    if (!target->call_count) {
        *target = *source;
        return;
    }
    target->start = min_int64(target->start, source->start);
    target->end = max_int64(target->end, source->end);
    target->start_offset = min_int64(target->start_offset, source->start_offset);
    target->end_offset = max_int64(target->end_offset, source->end_offset);
    add_saturating(&target->bytes, source->bytes);
    target->call_count += source->call_count;
    target->rank = target->rank == source->rank ? target->rank : -1;
}

/* Returns null if allocation fails. */
static struct plot_series *find_or_create_series(struct plot_builder *builder, const struct dlog_event *event)
{
    uint64_t key = event->file + event->layer;
    if (builder->last_series && builder->last_series->key == key)
        return builder->last_series;
    /* The second pass holds pointers to rows, which only a plain look-up is guaranteed not to move. */
    struct plot_series *series = builder->last_series =
        dlog_hash_map_find(builder->series_map, key)
            ?: dlog_hash_map_find_or_insert(builder->series_map, key);
    if (series && !series->plot.name) {
        if (!dlog_arena_account_memory(&builder->context->analysis->arena,
                                       dlog_hash_map_estimate_row_bytes(builder->series_map)))
            return builder->last_series = NULL;
        series->plot.name = context_get_name(builder->context, event->file);
        series->plot.layer = event->layer;
        series->is_standard_stream = !strncmp(series->plot.name, "<STD", 4);
        enum dlog_io_layer layer = dlog_find_layer_by_trace_layer(event->layer);
        series->is_library = layer == DLOG_IO_LAYER_COUNT || is_library_layer(layer);
    }
    return series;
}

static void reset_file_view(struct plot_series *series)
{
    file_view_free(series->view);
    series->view = NULL;
}

/* Returns false if allocation fails. */
static bool update_file_view(struct plot_series *series, const struct dlog_event *event)
{
    if (event->operation == DLOG_OP_VIEW_BLOCK)
        return file_view_add_block(series->view, event);
    if (event->operation == DLOG_OP_OPEN || event->operation == DLOG_OP_VIEW)
        reset_file_view(series);
    if (event->operation == DLOG_OP_VIEW)
        return (series->view = file_view_create(event)) != NULL;
    return true;
}

static int64_t convert_to_microseconds(double seconds)
{
    return seconds > 0 && seconds < 1e9 ? (int64_t)(seconds * 1e6 + 0.5) : 0;
}

/* `start_offset` is -1 if the event has no valid offset. */
static struct plot_rect make_transfer_rect(const struct plot_series *series, const struct dlog_event *event)
{
    int64_t start = convert_to_microseconds(event->start), size = clamp_count(event->size);
    int64_t offset = event->offset >= 0 && event->offset <= DLOG_MAX_TRACE_OFFSET ? event->offset : -1;
    int64_t end_offset = series->view && offset >= 0
                             ? max_int64(offset, file_view_get_end_offset(series->view, offset, size))
                             : offset + size;
    return (struct plot_rect){event->operation,
                              start,
                              max_int64(start, convert_to_microseconds(event->end)),
                              offset,
                              end_offset,
                              size,
                              1,
                              event->rank};
}

/* Returns false if allocation fails. */
typedef bool transfer_visitor(struct plot_builder *builder, struct plot_series *series,
                              struct plot_rect *transfer);

/* Calls `visit_transfer` for every successful read and write, except those on the standard streams. */
static void scan_transfers(struct plot_builder *builder, transfer_visitor *visit_transfer)
{
    char error[DLOG_ERROR_SIZE];
    struct analysis_trace *trace = builder->trace;
    struct dlog_events *events = dlog_events_open(builder->context->reader, DLOG_EVERY_RANK, 0, error);
    builder->out_of_memory |= !events;
    trace->event_count = 0;
    for (const struct dlog_event *event; !builder->out_of_memory && (event = dlog_events_next(events));
         trace->event_count++) {
        if ((trace->is_truncated = trace->event_count == MAX_EVENTS))
            break;
        if (event->error || (!dlog_event_is_transfer(event) && event->layer != DLOG_AT_MPIIO))
            continue;
        struct plot_series *series = find_or_create_series(builder, event);
        if (!series || !dlog_event_is_transfer(event)) {
            builder->out_of_memory = !series || !update_file_view(series, event);
        } else if (!series->is_standard_stream) {
            struct plot_rect transfer = make_transfer_rect(series, event);
            builder->out_of_memory = !visit_transfer(builder, series, &transfer);
        }
    }
    if (events) {
        trace->dropped_event_count = min_int64(dlog_events_lost(events) & INT64_MAX, MAX_COUNT);
        dlog_events_close(events);
    }
    for (size_t i = 0; i < builder->series_map->count; i++)
        reset_file_view(dlog_hash_map_get_row(builder->series_map, i));
}

/* The visitor of the first pass. */
static bool update_bounds(struct plot_builder *builder, struct plot_series *series,
                          struct plot_rect *transfer)
{
    builder->has_posix |= series->plot.layer == DLOG_AT_POSIX;
    merge_rect(&builder->bounds, transfer);
    if (transfer->start_offset >= 0) {
        merge_rect(&series->bounds, transfer);
        series->plot.rank_seconds += (transfer->end - transfer->start) * 1e-6;
    }
    return true;
}

/* Overwrites `rect->cell_key`. If the series has no more transfers than `max_rects`, each gets its own cell.
 */
static bool add_rect_to_grid(struct plot_series *series, struct plot_rect *rect)
{
    uint64_t column = (rect->start - series->bounds.start) >> series->time_shift;
    uint64_t row = (rect->start_offset - series->bounds.start_offset) >> series->offset_shift;
    bool has_cell_per_transfer = (size_t)series->bounds.call_count <= series->max_rects;
    rect->cell_key = (has_cell_per_transfer ? series->cells.count : column << 32 | row) << 1 |
                     plot_rect_get_direction(rect);
    if (!series->last_cell || series->last_cell->cell_key != rect->cell_key)
        series->last_cell = dlog_hash_map_find_or_insert(&series->cells, rect->cell_key);
    if (series->last_cell)
        merge_rect(series->last_cell, rect);
    return series->last_cell != NULL;
}

/* Doubles the cell size along one axis. Returns false if allocation fails. */
static bool coarsen_grid(struct plot_series *series)
{
    struct dlog_hash_map old_cells = series->cells;
    int *shift = series->coarsen_time_next ? &series->time_shift : &series->offset_shift;
    series->coarsen_time_next = !series->coarsen_time_next;
    *shift += *shift < 63;
    series->cells = DLOG_HEAP_HASH_MAP(sizeof(struct plot_rect));
    series->last_cell = NULL;
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < old_cells.count; i++)
        succeeded = add_rect_to_grid(series, dlog_hash_map_get_row(&old_cells, i));
    dlog_hash_map_free(&old_cells);
    return succeeded;
}

/* The visitor of the second pass. Phases count the bytes of POSIX and STDIO, or those of MPI-IO if the trace
 * has no POSIX transfers. */
static bool plot_transfer(struct plot_builder *builder, struct plot_series *series,
                          struct plot_rect *transfer)
{
    phase_builder_add(builder->phases, transfer,
                      !series->is_library || (series->plot.layer == DLOG_AT_MPIIO && !builder->has_posix));
    bool succeeded = !series->max_rects || transfer->start_offset < 0 || add_rect_to_grid(series, transfer);
    while (succeeded && series->cells.count > series->max_rects)
        succeeded = coarsen_grid(series);
    return succeeded;
}

static int compute_initial_shift(int64_t axis_range)
{
    return max_int64(0, 64 - __builtin_clzll(axis_range | 1) - INITIAL_GRID_BITS);
}

static int compare_series(const void *left, const void *right)
{
    const struct plot_series *a = *(struct plot_series *const *)left,
                             *b = *(struct plot_series *const *)right;
    return DLOG_COMPARE(a->plot.rank_seconds, b->plot.rank_seconds)
               ?: DLOG_COMPARE(a->bounds.bytes, b->bounds.bytes);
}

/* Selects the series with the most I/O time, and returns their number. */
static size_t select_top_series(struct plot_builder *builder, struct plot_series *selected[MAX_PLOTS])
{
    size_t count = 0;
    for (size_t i = 0; i < builder->series_map->count; i++) {
        struct plot_series *series = dlog_hash_map_get_row(builder->series_map, i);
        if (!series->bounds.call_count)
            continue;
        builder->trace->omitted_plot_count += count == MAX_PLOTS;
        count = dlog_top_n_insert(selected, count, MAX_PLOTS, &series, sizeof(void *), compare_series);
    }
    return count;
}

/* Divides MAX_TOTAL_RECTS among the series with max-min fairness: the part that a series with few transfers
 * does not need goes to the others. */
static void init_grids(struct plot_series **selected, size_t count)
{
    size_t remaining_rects = MAX_TOTAL_RECTS;
    for (size_t remaining_count = count; remaining_count; remaining_count--) {
        struct plot_series *smallest = NULL;
        for (size_t i = 0; i < count; i++)
            if (!selected[i]->max_rects &&
                (!smallest || selected[i]->bounds.call_count < smallest->bounds.call_count))
                smallest = selected[i];
        if (!smallest)
            return;
        smallest->max_rects = min_int64(smallest->bounds.call_count, remaining_rects / remaining_count);
        remaining_rects -= smallest->max_rects;
        smallest->cells = DLOG_HEAP_HASH_MAP(sizeof(struct plot_rect));
        smallest->time_shift = compute_initial_shift(smallest->bounds.end - smallest->bounds.start);
        smallest->offset_shift =
            compute_initial_shift(smallest->bounds.end_offset - smallest->bounds.start_offset);
    }
}

/* Must run before the grids are filled, because a failed allocation here calls context_abort, which would
 * leak their cells. */
static void allocate_plots(struct plot_builder *builder, struct plot_series **selected, size_t count)
{
    struct analysis_context *context = builder->context;
    struct analysis_trace *trace = builder->trace;
    trace->plots = context_allocate(context, count * sizeof *trace->plots);
    for (; trace->plot_count < count; trace->plot_count++) {
        const struct plot_series *series = selected[trace->plot_count];
        struct trace_plot *plot = &trace->plots[trace->plot_count];
        *plot = series->plot;
        plot->name = context_copy_string(context, plot->name, strnlen(plot->name, PATH_MAX));
        plot->call_count = series->bounds.call_count;
        plot->rects = context_allocate(context, series->max_rects * sizeof *plot->rects);
    }
}

struct analysis_trace *build_trace_plots(struct analysis_context *context)
{
    if (!dlog_reader_trace_kind(context->reader))
        return NULL;
    struct analysis_trace *trace = context_allocate(context, sizeof *trace);
    struct plot_builder builder = {
        context, trace, context_init_map(context, &context->trace_series, sizeof(struct plot_series))};
    struct plot_series *selected[MAX_PLOTS];
    trace->kind = dlog_reader_trace_kind(context->reader);
    scan_transfers(&builder, update_bounds);
    size_t count = select_top_series(&builder, selected);
    init_grids(selected, count);
    allocate_plots(&builder, selected, count);
    builder.phases = phase_builder_create(context, builder.bounds.start, builder.bounds.end);
    scan_transfers(&builder, plot_transfer);
    for (size_t i = 0; i < count; i++) {
        struct dlog_hash_map *cells = &selected[i]->cells;
        if (cells->count && !builder.out_of_memory)
            memcpy(trace->plots[i].rects, cells->rows, cells->count * cells->row_size);
        trace->total_rect_count += trace->plots[i].rect_count = cells->count;
        dlog_hash_map_free(cells);
    }
    if (builder.out_of_memory)
        context_abort(context);
    phase_builder_finish(context, builder.phases, trace);
    return trace;
}
