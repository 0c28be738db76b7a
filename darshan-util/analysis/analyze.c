#include "darshan-util/analysis/analyze.h"
#include "darshan-util/analysis/model/attribution.h"
#include "darshan-util/analysis/model/coverage.h"
#include "darshan-util/analysis/model/file-totals.h"
#include "darshan-util/analysis/model/io-time.h"
#include "darshan-util/analysis/model/layer-records.h"
#include "darshan-util/analysis/model/layer-totals.h"
#include "darshan-util/analysis/model/meta-operations.h"
#include "darshan-util/analysis/model/path-groups.h"
#include "darshan-util/analysis/model/process-records.h"
#include "darshan-util/analysis/model/sort-lists.h"
#include "darshan-util/analysis/model/striping.h"
#include "darshan-util/analysis/model/timeline.h"
#include "darshan-util/analysis/rules/findings.h"
#include "darshan-util/analysis/trace-plot/plot-builder.h"
#include "darshan-util/reader/layouts.h"
#include "darshan-util/reader/name-table.h"
#include "darshan-util/transform/load-log.h"

#include <stdlib.h>
#include <string.h>

typedef void record_handler(struct analysis_context *context, enum dlog_region region,
                            const dlog_word *words);

static void read_region(struct analysis_context *context, enum dlog_region region, record_handler *add_record)
{
    if (!context->analysis->regions[region].present)
        return;
    dlog_reader_select(context->reader, region);
    for (const dlog_word *words; (words = dlog_reader_next(context->reader));)
        add_record(context, region, words);
}

static void read_job_info(struct analysis_context *context)
{
    struct analysis *analysis = context->analysis;
    const struct dlog_job_info *job = dlog_reader_job(context->reader);
    dlog_load_job(&analysis->job, context->reader);
    memcpy(analysis->format, job->format, sizeof job->format);
    analysis->run_seconds = job->run_seconds;
    analysis->evicted_record_count =
        clamp_count(dlog_job_get_count(&analysis->job, DLOG_EVICTED_RECORDS_KEY));
    context->nprocs = job->nprocs;
    for (int region = 0; region < DLOG_REGIONS; region++) {
        const struct dlog_region_info *info = dlog_reader_region(context->reader, region);
        if (dlog_region_has_records(region))
            analysis->regions[region] = (struct analysis_region){info->stored_size > 0, info->partial,
                                                                 info->version, info->stored_size};
    }
    /* Upstream Darshan writes no PROCESS records, and writes a log of several ranks only for an MPI job. */
    analysis->mpi = dlog_job_is_mpi(&analysis->job) || analysis->regions[DLOG_MPIIO].present ||
                    (!analysis->regions[DLOG_PROCESS].present && job->nprocs > 1);
}

static void read_trailer_regions(struct analysis_context *context)
{
    read_region(context, DLOG_PROCESS, add_process_record);
    read_region(context, DLOG_META, add_meta_record);
    for (enum dlog_region region = 0; region < DLOG_REGIONS; region++) {
        enum dlog_io_layer layer = dlog_find_layer_by_region(region);
        if (layer < DLOG_IO_LAYER_COUNT && dlog_io_layers[layer].attribution_region == region)
            read_region(context, region, add_attribution_record);
    }
    read_region(context, DLOG_LEVELS, add_levels_record);
}

static void read_layer_region(struct analysis_context *context, enum dlog_io_layer layer,
                              enum dlog_region region)
{
    if (!context->analysis->regions[region].present)
        return;
    begin_layer_region(context, region, layer);
    read_region(context, region, add_layer_record);
}

/* A layer without one of these regions has the value 0 in that member, and region 0 is never present. */
static void read_counter_regions(struct analysis_context *context)
{
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++) {
        read_layer_region(context, layer, dlog_io_layers[layer].file_region);
        read_layer_region(context, layer, dlog_io_layers[layer].dataset_region);
    }
    read_region(context, DLOG_LUSTRE, add_lustre_record);
}

static void read_heatmap_regions(struct analysis_context *context)
{
    read_region(context, DLOG_HEATMAP, add_heatmap_record);
    if (!context->analysis->regions[DLOG_HEATMAP].present)
        for (int layer = DLOG_IO_LAYER_COUNT; layer-- > 0;)
            read_region(context, dlog_io_layers[layer].dxt_region, add_dxt_record);
}

static void run_analysis_steps(struct analysis_context *context, enum analysis_detail detail)
{
    struct analysis *analysis = context->analysis;
    struct dlog_arena *arena = &analysis->arena;
    read_job_info(context);
    if (arena->max_size < SIZE_MAX &&
        !dlog_arena_account_memory(arena, dlog_reader_load_names(context->reader, arena->max_size)))
        context_abort(context);
    if (detail >= ANALYSIS_WITH_TIMELINE)
        init_timeline(context);
    read_trailer_regions(context);
    read_counter_regions(context);
    if (detail >= ANALYSIS_WITH_TIMELINE)
        read_heatmap_regions(context);
    finalize_timeline(context);
    compute_job_io_time(context);
    compute_file_totals(context);
    compute_layer_totals(context);
    build_path_groups(context);
    if (detail == ANALYSIS_WITH_TRACE)
        analysis->trace = build_trace_plots(context);
    add_coverage_warnings(context);
    evaluate_rules(context);
    build_sorted_lists(context);
}

/* Returns false if memory ran out. setjmp is in a function of its own so that longjmp cannot clobber the
 * caller's local variables. */
static bool try_analysis_steps(struct analysis_context *context, enum analysis_detail detail)
{
    if (setjmp(context->out_of_memory))
        return false;
    run_analysis_steps(context, detail);
    return true;
}

struct analysis *analysis_create(struct dlog_reader *reader, enum analysis_detail detail)
{
    return analysis_create_with_limit(reader, detail, SIZE_MAX);
}

struct analysis *analysis_create_with_limit(struct dlog_reader *reader, enum analysis_detail detail,
                                            size_t max_memory)
{
    struct analysis *analysis = calloc(1, sizeof *analysis);
    if (!analysis)
        return NULL;
    analysis->arena.max_size = max_memory ? max_memory : 1; /* for an arena, 0 means unlimited */
    struct analysis_context context = {analysis, reader};
    bool succeeded = try_analysis_steps(&context, detail);
    context_free(&context);
    if (succeeded)
        return analysis;
    analysis_free(analysis);
    return NULL;
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    dlog_arena_free(&analysis->arena);
    free(analysis->processes);
    free(analysis->findings);
    free(analysis->warnings);
    free(analysis);
}
