#include "darshan-util/analysis/model/layer-records.h"
#include "darshan-log/format/module-table.h"
#include "darshan-util/analysis/model/attribution.h"
#include "darshan-util/analysis/model/file-layer-stats.h"
#include "darshan-util/analysis/model/file-map.h"
#include "darshan-util/analysis/model/layer-classes.h"
#include "darshan-util/analysis/model/timeline.h"
#include "darshan-util/analysis/model/wall-time.h"

static void add_record_to_dataset(struct analysis_dataset *dataset, const struct normalized_record *record)
{
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        add_saturating(&dataset->bytes[direction], record->bytes[direction]);
        add_saturating(&dataset->transfers[direction], record->transfers[direction]);
    }
    dataset->rank_seconds += record->total_seconds;
}

/* Returns how much of the time of `layer` on `file` can be nested in calls of higher layers. The attribution
 * records give the exact value; without them, all the time of the higher layers is the upper bound. */
static double get_max_nested_seconds(const struct analysis_file *file, enum dlog_io_layer layer)
{
    if (layer != DLOG_IO_MPIIO && layer != DLOG_IO_POSIX)
        return 0;
    if (!file->attribution)
        return file->rank_seconds;
    double nested_seconds = 0;
    for (enum dlog_io_layer caller = 0; caller < layer && is_library_layer(caller); caller++) {
        const dlog_word *words = file->attribution->layers[caller];
        if (analysis_find_layer_stats(file, caller) && words[LAYER_F_TIME].f == 0)
            return file->rank_seconds;
        if (layer == DLOG_IO_MPIIO)
            nested_seconds += words[LAYER_F_MPIIO_TIME].f;
        else if (caller == DLOG_IO_MPIIO)
            nested_seconds += words[LAYER_F_POSIX_TIME].f;
        else /* only the POSIX calls that the library made directly; the MPI-IO record has the others */
            nested_seconds += max_double(0, words[LAYER_F_TIME].f - words[LAYER_F_OWN_TIME].f -
                                                words[LAYER_F_MPIIO_TIME].f);
    }
    return min_double(nested_seconds, file->rank_seconds);
}

static struct analysis_layer_stats *find_or_create_layer_stats(struct analysis_context *context,
                                                               struct analysis_file *file,
                                                               enum dlog_io_layer layer)
{
    struct analysis_layer_stats **link = &file->layer_stats;
    while (*link && (*link)->layer != layer)
        link = &(*link)->next;
    if (!*link) {
        file->unmatched_rank_seconds = get_max_nested_seconds(file, layer);
        *link = context_allocate(context, sizeof **link);
        (*link)->layer = layer;
    }
    return *link;
}

static void add_record_to_layer_totals(struct analysis *analysis, enum dlog_region region,
                                       const struct normalized_record *record)
{
    struct analysis_layer_totals *totals = &analysis->layers[analysis->regions[region].layer];
    int64_t *sums = analysis->regions[region].sums;
    for (uint32_t index = DLOG_FIRST_COUNTER; index < dlog_modules[region].word_count; index++)
        if (record->words[index].i > 0 && dlog_modules[region].counters[index].rule == DLOG_SUM)
            add_saturating(&sums[index], record->words[index].i);
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        add_saturating(&totals->bytes[direction], record->bytes[direction]);
        add_saturating(&totals->transfers[direction], record->transfers[direction]);
    }
    for (int type = 0; type < ANALYSIS_OPERATION_TYPES; type++)
        totals->rank_seconds[type] += record->seconds[type];
}

/* `outermost_seconds` is the part of the record's time that no higher layer includes. In a shared record, all
 * ranks but the slowest get equal parts. */
static void add_time_to_ranks(struct analysis_context *context, const struct normalized_record *record,
                              double outermost_seconds)
{
    struct analysis *analysis = context->analysis;
    double fraction = outermost_seconds / record->total_seconds,
           slowest_seconds = record->slowest.seconds * fraction;
    double seconds_per_other_rank =
        record->is_shared && context->nprocs > 1
            ? max_double(0, outermost_seconds - slowest_seconds) / (context->nprocs - 1)
            : 0;
    for (int type = 0; type < ANALYSIS_OPERATION_TYPES; type++)
        analysis->rank_seconds[type] += record->seconds[type] * fraction;
    analysis->common_rank_seconds += seconds_per_other_rank;
    find_or_create_rank(context, record->slowest.rank)->seconds +=
        max_double(0, slowest_seconds - seconds_per_other_rank);
}

void begin_layer_region(struct analysis_context *context, enum dlog_region region, enum dlog_io_layer layer)
{
    struct analysis *analysis = context->analysis;
    analysis->regions[region].layer = layer;
    analysis->regions[region].sums =
        context_allocate(context, dlog_modules[region].word_count * sizeof(int64_t));
    analysis->layers[layer].present = true;
    analysis->layers[layer].partial |= analysis->job.partial >> region & 1;
    /* DFS calls can be nested in any library's calls, and DAOS calls also in DFS calls. */
    context->unmatched_object_seconds = 0;
    for (int caller = 0; caller <= DLOG_IO_DFS; caller++)
        context->unmatched_object_seconds += context->outermost_rank_seconds[caller];
}

void add_layer_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words)
{
    enum dlog_io_layer layer = context->analysis->regions[region].layer;
    struct normalized_record record = normalize_record(context, region, words);
    const struct dlog_counter_indices *indices = record.indices;
    uint64_t id = words[DLOG_ID].u;
    struct analysis_file *file = indices->file_id
                                     ? find_or_create_dataset_file(context, id, words[indices->file_id].u)
                                     : find_or_create_file(context, id);
    struct analysis_layer_stats *stats = find_or_create_layer_stats(context, file, layer);
    add_record_to_layer_totals(context->analysis, region, &record);
    add_record_to_layer_stats(context, stats, &record);
    if (layer == DLOG_IO_POSIX && file->attribution)
        add_posix_attribution(context, file->attribution, &record);
    if (indices->file_id)
        add_record_to_dataset(find_or_create_dataset(context, file, id), &record);
    if (file->kind == ANALYSIS_STREAM)
        return;

    double *unmatched_seconds =
        uses_object_ids(layer) ? &context->unmatched_object_seconds : &file->unmatched_rank_seconds;
    double nested_seconds = min_double(*unmatched_seconds, record.total_seconds);
    double outermost_seconds = record.total_seconds - nested_seconds;
    *unmatched_seconds -= nested_seconds;
    stats->outermost_rank_seconds += outermost_seconds;
    file->rank_seconds += outermost_seconds;
    context->outermost_rank_seconds[layer] += outermost_seconds;
    if (outermost_seconds > 0)
        add_time_to_ranks(context, &record, outermost_seconds);
    if (!is_file_system_layer(layer) || sum_read_write(record.bytes) == 0)
        return;
    add_saturating(&find_or_create_rank(context, record.slowest.rank)->bytes, record.slowest.bytes);
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++)
        add_to_estimated_timeline(
            context, direction, get_clamped_seconds(words, indices->first_timestamp[direction]),
            get_clamped_seconds(words, indices->last_timestamp[direction]), record.bytes[direction]);
}
