#include "darshan-util/output/report/comparison.h"
#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/support/array.h"
#include "darshan-util/support/top-n.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_CHANGED_FILES = 10 };

/* Every function in this file that returns bool returns false if allocation fails. */

/* Skips metrics that are 0 in both runs. Each label is `prefix` followed by the metric's name. */
static bool add_metrics(struct comparison *comparison, const char *prefix, const struct change *metrics,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct change metric = metrics[i];
        if (metric.baseline_value == 0 && metric.current_value == 0)
            continue;
        char *label = dlog_arena_allocate(&comparison->labels, strlen(prefix) + strlen(metric.name) + 1);
        if (!label)
            return false;
        stpcpy(stpcpy(label, prefix), metric.name);
        metric.name = label;
        if (!DLOG_ARRAY_APPEND(comparison->metrics.items, comparison->metrics.count, metric))
            return false;
    }
    return true;
}

static bool compare_job_metrics(struct comparison *comparison, const struct analysis *baseline,
                                const struct analysis *current)
{
    const struct change metrics[] = {
        {"Run time", UNIT_SECONDS, LOWER_IS_BETTER, baseline->run_seconds, current->run_seconds},
        {"I/O time", UNIT_SECONDS, LOWER_IS_BETTER, baseline->io_seconds, current->io_seconds},
        {"I/O share", UNIT_FRACTION, LOWER_IS_BETTER,
         analysis_get_run_fraction(baseline, baseline->io_seconds),
         analysis_get_run_fraction(current, current->io_seconds)},
        {"Bandwidth", UNIT_BANDWIDTH, HIGHER_IS_BETTER,
         analysis_compute_bandwidth(baseline->bytes, baseline->io_seconds),
         analysis_compute_bandwidth(current->bytes, current->io_seconds)},
        {"Read", UNIT_BYTES, NO_PREFERENCE, baseline->bytes[DLOG_READ], current->bytes[DLOG_READ]},
        {"Written", UNIT_BYTES, NO_PREFERENCE, baseline->bytes[DLOG_WRITE], current->bytes[DLOG_WRITE]},
        {"Files", UNIT_COUNT, NO_PREFERENCE, baseline->regular_file_count, current->regular_file_count},
        {current->mpi ? "Ranks" : "Processes", UNIT_COUNT, NO_PREFERENCE, baseline->job.nprocs,
         current->job.nprocs},
    };
    return add_metrics(comparison, "", metrics, DLOG_ARRAY_LENGTH(metrics));
}

static bool compare_layer_metrics(struct comparison *comparison, const char *layer_name,
                                  const struct analysis_layer_totals *baseline,
                                  const struct analysis_layer_totals *current)
{
    const struct change metrics[] = {
        {" time", UNIT_SECONDS, LOWER_IS_BETTER, baseline->seconds, current->seconds},
        {" reads", UNIT_COUNT, NO_PREFERENCE, baseline->transfers[DLOG_READ], current->transfers[DLOG_READ]},
        {" writes", UNIT_COUNT, NO_PREFERENCE, baseline->transfers[DLOG_WRITE],
         current->transfers[DLOG_WRITE]},
    };
    return add_metrics(comparison, layer_name, metrics, DLOG_ARRAY_LENGTH(metrics));
}

static int compare_change_magnitudes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    return DLOG_COMPARE(fabs(a->current_value - a->baseline_value),
                        fabs(b->current_value - b->baseline_value));
}

static void insert_time_change(struct change_list *list, size_t capacity, const char *name, const char *title,
                               double baseline_seconds, double current_seconds)
{
    struct change change = {name, UNIT_SECONDS, LOWER_IS_BETTER, baseline_seconds, current_seconds, title};
    list->count = dlog_top_n_insert(list->items, list->count, capacity, &change, sizeof change,
                                    compare_change_magnitudes);
}

static const struct analysis_finding *find_finding(const struct analysis *analysis, const char *kind)
{
    for (size_t i = 0; i < analysis->finding_count; i++)
        if (strcmp(analysis->findings[i].kind, kind) == 0)
            return &analysis->findings[i];
    return NULL;
}

static bool compare_findings(struct change_list *list, const struct analysis *baseline,
                             const struct analysis *current)
{
    size_t capacity = baseline->finding_count + current->finding_count;
    if (capacity == 0)
        return true;
    if (!(list->items = calloc(capacity, sizeof *list->items)))
        return false;
    for (size_t i = 0; i < current->finding_count; i++) {
        const struct analysis_finding *finding = &current->findings[i],
                                      *in_baseline = find_finding(baseline, finding->kind);
        insert_time_change(list, capacity, finding->kind, finding->title,
                           in_baseline ? in_baseline->seconds : 0, finding->seconds);
    }
    for (size_t i = 0; i < baseline->finding_count; i++) {
        const struct analysis_finding *finding = &baseline->findings[i];
        if (!find_finding(current, finding->kind))
            insert_time_change(list, capacity, finding->kind, finding->title, finding->seconds, 0);
    }
    return true;
}

enum run_index { BASELINE_RUN, CURRENT_RUN };

struct file_times {
    uint64_t name_hash;
    const char *name;
    double seconds[2]; /* by enum run_index */
};

/* Files are matched by name, because the record ids of an anonymized log differ from those of any other log.
 */
static bool add_file_times(struct dlog_hash_map *files, const struct analysis *analysis, enum run_index run)
{
    for (size_t i = 0; i < analysis->file_count; i++) {
        const struct analysis_file *file = analysis->files[i];
        struct file_times *times =
            dlog_hash_map_find_or_insert(files, dlog_hash_bytes(file->name, strlen(file->name)));
        if (!times)
            return false;
        times->name = file->name;
        times->seconds[run] += file->seconds;
    }
    return true;
}

static bool compare_files(struct change_list *list, const struct analysis *baseline,
                          const struct analysis *current)
{
    struct dlog_hash_map files = DLOG_HEAP_HASH_MAP(sizeof(struct file_times));
    list->items = calloc(MAX_CHANGED_FILES, sizeof *list->items);
    bool succeeded = list->items && add_file_times(&files, baseline, BASELINE_RUN) &&
                     add_file_times(&files, current, CURRENT_RUN);
    for (size_t i = 0; succeeded && i < files.count; i++) {
        const struct file_times *times = dlog_hash_map_get_row(&files, i);
        if (times->seconds[BASELINE_RUN] != times->seconds[CURRENT_RUN])
            insert_time_change(list, MAX_CHANGED_FILES, times->name, NULL, times->seconds[BASELINE_RUN],
                               times->seconds[CURRENT_RUN]);
    }
    dlog_hash_map_free(&files);
    return succeeded;
}

bool comparison_init(struct comparison *comparison, const struct analysis *baseline,
                     const struct analysis *current)
{
    *comparison = (struct comparison){0};
    bool succeeded = compare_job_metrics(comparison, baseline, current);
    for (int layer = 0; succeeded && layer < DLOG_IO_LAYER_COUNT; layer++)
        succeeded = compare_layer_metrics(comparison, dlog_io_layers[layer].name, &baseline->layers[layer],
                                          &current->layers[layer]);
    return succeeded && compare_findings(&comparison->findings, baseline, current) &&
           compare_files(&comparison->files, baseline, current);
}

void comparison_free(struct comparison *comparison)
{
    free(comparison->metrics.items);
    free(comparison->findings.items);
    free(comparison->files.items);
    dlog_arena_free(&comparison->labels);
}
