#include "darshan-util/analysis/model/layer-totals.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/analysis/model/wall-time.h"
#include "darshan-util/support/top-n.h"

static void add_to_access_class(struct analysis_layer_totals *totals,
                                const struct analysis_layer_stats *stats)
{
    bool is_read = stats->bytes[DLOG_READ], is_written = stats->bytes[DLOG_WRITE];
    enum analysis_access_class access = is_read ? (is_written ? ANALYSIS_READ_WRITE : ANALYSIS_READ_ONLY)
                                                : (is_written ? ANALYSIS_WRITE_ONLY : ANALYSIS_NO_DATA);
    struct analysis_class_totals *class_totals = &totals->access_classes[access];
    int64_t size = max_int64(stats->end_offset[DLOG_READ], stats->end_offset[DLOG_WRITE]);
    totals->file_count++;
    class_totals->file_count++;
    add_saturating(&class_totals->total_size, size);
    class_totals->max_size = max_int64(class_totals->max_size, size);
}

/* Subtracts `nested_seconds`, which a lower layer spent inside calls of higher layers, from the exclusive
 * time of `nearest_caller` and then of the layers above it. */
static void subtract_nested_time(double exclusive_seconds[DLOG_IO_LAYER_COUNT], int nearest_caller,
                                 double nested_seconds)
{
    for (int caller = nearest_caller; caller >= 0 && nested_seconds > 0; caller--) {
        double seconds = min_double(exclusive_seconds[caller], nested_seconds);
        exclusive_seconds[caller] -= seconds;
        nested_seconds -= seconds;
    }
}

static void add_exclusive_time(double total_seconds[DLOG_IO_LAYER_COUNT], const struct analysis_file *file)
{
    double file_seconds[DLOG_IO_LAYER_COUNT] = {0};
    for (const struct analysis_layer_stats *stats = file->layer_stats; stats; stats = stats->next) {
        double inclusive_seconds = analysis_get_inclusive_seconds(stats);
        subtract_nested_time(file_seconds, (int)stats->layer - 1,
                             inclusive_seconds - stats->outermost_rank_seconds);
        file_seconds[stats->layer] = inclusive_seconds;
    }
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++)
        total_seconds[layer] += file_seconds[layer];
}

static void compute_exclusive_times(struct analysis_context *context)
{
    double seconds[DLOG_IO_LAYER_COUNT] = {0};
    for (size_t i = 0; i < object_map_get_count(&context->files); i++) {
        const struct analysis_file *file = object_map_get(&context->files, i);
        if (file->kind != ANALYSIS_STREAM)
            add_exclusive_time(seconds, file);
    }
    /* These two layers use object ids, so their nested time is known only for the whole job. */
    const double *outermost_seconds = context->outermost_rank_seconds;
    subtract_nested_time(seconds, DLOG_IO_MPIIO, seconds[DLOG_IO_DFS] - outermost_seconds[DLOG_IO_DFS]);
    subtract_nested_time(seconds, DLOG_IO_DFS, seconds[DLOG_IO_DAOS] - outermost_seconds[DLOG_IO_DAOS]);
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++)
        context->analysis->layers[layer].exclusive_rank_seconds = seconds[layer];
}

static int compare_size_counts(const void *left, const void *right)
{
    const struct analysis_size_count *a = left, *b = right;
    return DLOG_COMPARE(a->count, b->count) ?: DLOG_COMPARE(a->size, b->size);
}

static void select_common_sizes(struct analysis_size_count *common_sizes, const struct object_map *sizes)
{
    for (size_t i = 0, count = 0; i < object_map_get_count(sizes); i++)
        count = dlog_top_n_insert(common_sizes, count, ANALYSIS_MAX_COMMON_SIZES, object_map_get(sizes, i),
                                  sizeof *common_sizes, compare_size_counts);
}

static void sum_files_of_layer(struct analysis_context *context, enum dlog_io_layer layer)
{
    struct analysis_layer_totals *totals = &context->analysis->layers[layer];
    struct wall_time_accumulator wall_time = {0};
    for (size_t i = 0; i < object_map_get_count(&context->files); i++) {
        const struct analysis_file *file = object_map_get(&context->files, i);
        const struct analysis_layer_stats *stats = analysis_find_layer_stats(file, layer);
        if (stats && file->kind != ANALYSIS_DIRECTORY)
            add_to_access_class(totals, stats);
        if (!stats || file->kind == ANALYSIS_STREAM)
            continue;
        wall_time_add(context, &wall_time, stats, TOTAL_TIME, analysis_get_inclusive_seconds(stats));
        for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++)
            add_saturating(&totals->file_bytes[direction], stats->bytes[direction]);
    }
    totals->seconds = wall_time_finish(context, &wall_time);
}

void compute_layer_totals(struct analysis_context *context)
{
    compute_exclusive_times(context);
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++)
        if (context->analysis->layers[layer].present) {
            sum_files_of_layer(context, layer);
            select_common_sizes(context->analysis->layers[layer].common_sizes, &context->access_sizes[layer]);
        }
}
