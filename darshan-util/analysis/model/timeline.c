#include "darshan-util/analysis/model/timeline.h"
#include "darshan-log/base/hash.h"
#include "darshan-util/analysis/model/layer-classes.h"

#include <string.h>

/* Heat map bins are at least 0.1 s wide, which is too coarse for a job that is shorter than this. */
#define MIN_RUN_SECONDS_FOR_HEATMAP 0.5

/* Merges adjacent bins so that there are at most ANALYSIS_MAX_TIME_COLUMNS. Invalid arguments give an axis
 * without columns. */
static struct analysis_time_axis make_time_axis(double bin_seconds, int64_t bin_count)
{
    if (sanitize_seconds(bin_seconds) == 0 || bin_count < 1)
        return (struct analysis_time_axis){0};
    int64_t bins_per_column =
        (clamp_count(bin_count) + ANALYSIS_MAX_TIME_COLUMNS - 1) / ANALYSIS_MAX_TIME_COLUMNS;
    return (struct analysis_time_axis){(clamp_count(bin_count) + bins_per_column - 1) / bins_per_column,
                                       bin_seconds * bins_per_column};
}

/* Distributes `bytes` evenly over the columns from `start` to `end`. The parts sum to exactly `bytes`. */
static void distribute_bytes(struct analysis_time_axis axis, int64_t *columns, double start, double end,
                             int64_t bytes)
{
    double from = sanitize_seconds(start) / axis.column_seconds,
           to = sanitize_seconds(end) / axis.column_seconds;
    int last_column = min_double(max_double(from, to), axis.column_count - 1);
    int64_t distributed_bytes = 0;
    bytes = clamp_count(bytes);
    for (int column = min_double(from, last_column); column < last_column; column++) {
        int64_t cumulative_bytes = min_int64(bytes, bytes * ((column + 1 - from) / (to - from)));
        add_saturating(&columns[column], cumulative_bytes - distributed_bytes);
        distributed_bytes = cumulative_bytes;
    }
    add_saturating(&columns[last_column], bytes - distributed_bytes);
}

void init_timeline(struct analysis_context *context)
{
    struct analysis *analysis = context->analysis;
    bool has_heatmap = analysis->regions[DLOG_HEATMAP].present;
    analysis->timeline.estimated = !has_heatmap || analysis->run_seconds < MIN_RUN_SECONDS_FOR_HEATMAP;
    if (analysis->timeline.estimated)
        analysis->timeline.axis =
            make_time_axis(analysis->run_seconds / ANALYSIS_MAX_TIME_COLUMNS, ANALYSIS_MAX_TIME_COLUMNS);
    if (!has_heatmap)
        analysis->heatmap_axis = analysis->timeline.axis;
}

void add_to_estimated_timeline(struct analysis_context *context, enum dlog_direction direction, double start,
                               double end, int64_t bytes)
{
    struct analysis_timeline *timeline = &context->analysis->timeline;
    if (timeline->estimated && timeline->axis.column_count && bytes > 0)
        distribute_bytes(timeline->axis, timeline->bytes[direction], start, end, bytes);
}

static void add_to_heatmap(struct analysis_context *context, struct analysis_heatmap *heatmap, int64_t rank,
                           enum dlog_direction direction, double start, double end, int64_t bytes)
{
    if (bytes <= 0 || !context->analysis->heatmap_axis.column_count)
        return;
    if (!heatmap->cells) {
        heatmap->from_trace = !context->analysis->regions[DLOG_HEATMAP].present;
        heatmap->ranks_per_row =
            (context->nprocs + ANALYSIS_MAX_HEATMAP_ROWS - 1) / ANALYSIS_MAX_HEATMAP_ROWS;
        heatmap->row_count = (context->nprocs + heatmap->ranks_per_row - 1) / heatmap->ranks_per_row;
        heatmap->cells = context_allocate(context, heatmap->row_count * sizeof *heatmap->cells);
    }
    int64_t row = min_int64(clamp_count(rank) / heatmap->ranks_per_row, heatmap->row_count - 1);
    distribute_bytes(context->analysis->heatmap_axis, heatmap->cells[row][direction], start, end, bytes);
}

void add_heatmap_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words)
{
    (void)region;
    struct analysis *analysis = context->analysis;
    const struct dlog_heatmap_record *record = (const void *)words;
    const int64_t *bytes_written = (const int64_t *)(record + 1), *bytes_read = bytes_written + record->bins;
    if (!analysis->heatmap_axis.column_count) {
        /* A single bin is wider than the job's run time. */
        bool use_run_time = record->bins == 1 && analysis->run_seconds > 0;
        analysis->heatmap_axis =
            make_time_axis(use_run_time ? analysis->run_seconds : record->bin_seconds, record->bins);
    }
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++) {
        const char *name = dlog_io_layers[layer].heatmap_name;
        if (!*name || record->id != dlog_hash_bytes(name, strlen(name)))
            continue;
        struct analysis_heatmap *heatmap = &analysis->heatmaps[layer];
        for (int64_t bin = 0; bin < record->bins; bin++) {
            double midpoint = (bin + 0.5) * record->bin_seconds;
            add_to_heatmap(context, heatmap, record->rank, DLOG_READ, midpoint, midpoint, bytes_read[bin]);
            add_to_heatmap(context, heatmap, record->rank, DLOG_WRITE, midpoint, midpoint,
                           bytes_written[bin]);
        }
    }
}

void add_dxt_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words)
{
    struct analysis_heatmap *heatmap = &context->analysis->heatmaps[dlog_find_layer_by_region(region)];
    int64_t rank = words[DLOG_RANK].i;
    struct dlog_segment *segments;
    enum dlog_direction direction;
    for (size_t count; (count = dlog_reader_segments(context->reader, &segments, &direction));)
        for (const struct dlog_segment *segment = segments; segment < segments + count; segment++)
            add_to_heatmap(context, heatmap, rank, direction, segment->start, segment->end, segment->length);
}

static int64_t sum_timeline_bytes(const struct analysis_timeline *timeline)
{
    int64_t total = 0;
    for (int column = 0; column < timeline->axis.column_count; column++)
        add_saturating(&total, timeline->bytes[DLOG_READ][column] + timeline->bytes[DLOG_WRITE][column]);
    return total;
}

static void add_heatmap_to_timeline(struct analysis_timeline *timeline,
                                    const struct analysis_heatmap *heatmap)
{
    for (int row = 0; row < heatmap->row_count; row++)
        for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++)
            for (int column = 0; column < timeline->axis.column_count; column++)
                add_saturating(&timeline->bytes[direction][column], heatmap->cells[row][direction][column]);
}

void finalize_timeline(struct analysis_context *context)
{
    struct analysis *analysis = context->analysis;
    struct analysis_timeline *timeline = &analysis->timeline, measured = {.axis = analysis->heatmap_axis};
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++)
        if (is_file_system_layer(layer))
            add_heatmap_to_timeline(&measured, &analysis->heatmaps[layer]);
    /* DXT omits some layers and can drop events, so it replaces the estimate only if it has nearly all bytes.
     */
    if (!timeline->estimated || (analysis->heatmaps[DLOG_IO_POSIX].from_trace &&
                                 sum_timeline_bytes(&measured) >= 0.95 * sum_timeline_bytes(timeline)))
        *timeline = measured;
    timeline->empty = sum_timeline_bytes(timeline) == 0;
}
