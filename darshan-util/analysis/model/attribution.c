#include "darshan-util/analysis/model/attribution.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/format/merge.h"
#include "darshan-log/format/module-table.h"
#include "darshan-util/analysis/model/file-map.h"

/* Like dlog_merge_records, but clamps the values of `source` first, so that no sum can overflow or be NaN. */
static void merge_clamped_record(enum dlog_region region, dlog_word *target, const dlog_word *source)
{
    const struct dlog_module *module = &dlog_modules[region];
    dlog_word clamped[DLOG_MAX_WORDS] = {0};
    for (uint32_t index = DLOG_FIRST_COUNTER; index < module->word_count; index++) {
        if (dlog_is_real_rule(module->counters[index].rule))
            clamped[index].f = sanitize_seconds(source[index].f);
        else if (module->counters[index].rule != DLOG_TEXT)
            clamped[index].i = min_int64(clamp_count(source[index].i), MAX_COUNT - target[index].i);
    }
    dlog_merge_records(module, target, clamped);
}

static dlog_word *allocate_layer_record(struct analysis_context *context)
{
    return context_allocate(context, LAYER_WORDS * sizeof(dlog_word));
}

static struct analysis_attribution *find_or_create_attribution(struct analysis_context *context, uint64_t id)
{
    struct analysis_file *file = find_or_create_file(context, id);
    if (file->attribution)
        return file->attribution;
    if (!context->zero_layer_record)
        context->zero_layer_record = allocate_layer_record(context);
    file->attribution = context_allocate(context, sizeof *file->attribution);
    file->attribution->record_id = id;
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++)
        file->attribution->layers[layer] = context->zero_layer_record;
    return file->attribution;
}

static dlog_word *get_writable_layer_record(struct analysis_context *context,
                                            struct analysis_attribution *attribution,
                                            enum dlog_io_layer layer)
{
    if (attribution->layers[layer] == context->zero_layer_record)
        attribution->layers[layer] = allocate_layer_record(context);
    return attribution->layers[layer];
}

void add_attribution_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words)
{
    struct analysis_attribution *attribution = find_or_create_attribution(context, words[DLOG_ID].u);
    merge_clamped_record(
        region, get_writable_layer_record(context, attribution, dlog_find_layer_by_region(region)), words);
}

void add_levels_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words)
{
    struct analysis_attribution *attribution = find_or_create_attribution(context, words[DLOG_ID].u);
    merge_clamped_record(region, attribution->levels, words);
    merge_clamped_record(region, context->analysis->levels, words);
    if (words[LEVELS_HINTS].u)
        attribution->hints = context_intern_name(context, words[LEVELS_HINTS].u);
}

void add_posix_attribution(struct analysis_context *context, struct analysis_attribution *attribution,
                           const struct normalized_record *record)
{
    static const uint8_t call_indices[] = {POSIX_OPENS, POSIX_READS,  POSIX_WRITES, POSIX_SEEKS,
                                           POSIX_STATS, POSIX_FSYNCS, POSIX_FDSYNCS};
    dlog_word *totals = get_writable_layer_record(context, attribution, DLOG_IO_POSIX);
    add_saturating(&totals[LAYER_CALLS].i,
                   sum_counters(record->words, call_indices, DLOG_ARRAY_LENGTH(call_indices)));
    add_saturating(&totals[LAYER_BYTES_READ].i, record->bytes[DLOG_READ]);
    add_saturating(&totals[LAYER_BYTES_WRITTEN].i, record->bytes[DLOG_WRITE]);
    totals[LAYER_F_OWN_TIME].f = totals[LAYER_F_TIME].f += record->total_seconds;
}
