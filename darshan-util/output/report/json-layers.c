#include "darshan-util/output/report/json-layers.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/format/module-table.h"
#include "darshan-util/analysis/model/layer-classes.h"
#include "darshan-util/analysis/model/meta-operations.h"
#include "darshan-util/output/report/json-values.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static bool is_call_counter(const struct dlog_counter *counter)
{
    static const char *const excluded_substrings[] = {"_BYTES_", "_SIZE_READ",   "_SIZE_WRITE", "_CONSEC_",
                                                      "_SEQ_",   "_NOT_ALIGNED", "_RW_"};
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(excluded_substrings); i++)
        if (strstr(counter->name, excluded_substrings[i]))
            return false;
    return counter->rule == DLOG_SUM;
}

/* A layer with datasets has two regions, whose counters need distinct keys. */
static const char *get_operation_key_prefix(enum dlog_io_layer layer, enum dlog_region region)
{
    if (!is_high_level_layer(layer))
        return "";
    return region == dlog_io_layers[layer].file_region ? "file_"
           : region == DLOG_PNETCDF_VAR                ? "variable_"
                                                       : "dataset_";
}

/* The key of each call counter is its name in lower case, without the module's prefix. */
static json_t *set_operation_counts(json_t *object, const struct analysis *analysis, enum dlog_region region)
{
    const struct dlog_module *module = &dlog_modules[region];
    const char *key_prefix = get_operation_key_prefix(analysis->regions[region].layer, region);
    /* A counter's name starts with the module's name, without any hyphen, and an underscore. */
    size_t module_prefix_length = strlen(module->name) + !strchr(module->name, '-');
    for (uint32_t index = DLOG_FIRST_COUNTER; index < module->word_count; index++) {
        const struct dlog_counter *counter = &module->counters[index];
        if (!is_call_counter(counter))
            continue;
        char key[sizeof "variable_" + sizeof counter->name];
        snprintf(key, sizeof key, "%s%s", key_prefix, counter->name + module_prefix_length);
        for (char *character = key; *character; character++)
            *character = tolower(*character);
        object = set_integer(object, key, analysis->regions[region].sums[index]);
    }
    return object;
}

static json_t *encode_access_pattern(const int64_t *posix_sums)
{
    json_t *consecutive = set_read_write_members(json_object(), json_integer(posix_sums[POSIX_CONSEC_READS]),
                                                 json_integer(posix_sums[POSIX_CONSEC_WRITES]));
    json_t *sequential = set_read_write_members(json_object(), json_integer(posix_sums[POSIX_SEQ_READS]),
                                                json_integer(posix_sums[POSIX_SEQ_WRITES]));
    json_t *object =
        set_member(set_member(json_object(), "consecutive", consecutive), "sequential", sequential);
    return set_integer(object, "misaligned", posix_sums[POSIX_FILE_NOT_ALIGNED]);
}

/* Sets "sizes", "pattern" and "operations" from the counter sums of the layer's regions. */
static json_t *set_counter_members(json_t *object, const struct analysis *analysis, enum dlog_io_layer layer)
{
    const enum dlog_region regions[] = {dlog_io_layers[layer].file_region,
                                        dlog_io_layers[layer].dataset_region};
    json_t *operations = json_object();
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(regions); i++) {
        const int64_t *sums = analysis->regions[regions[i]].sums;
        const uint8_t *first_bins = dlog_modules[regions[i]].indices.size_bins;
        if (!sums)
            continue;
        operations = set_operation_counts(operations, analysis, regions[i]);
        if (first_bins[DLOG_READ])
            object = set_member(
                object, "sizes",
                set_read_write_members(
                    json_object(), encode_integer_array(sums + first_bins[DLOG_READ], DLOG_SIZE_BIN_COUNT),
                    encode_integer_array(sums + first_bins[DLOG_WRITE], DLOG_SIZE_BIN_COUNT)));
        if (regions[i] == DLOG_POSIX)
            object = set_member(object, "pattern", encode_access_pattern(sums));
    }
    return set_member(object, "operations", operations);
}

static json_t *encode_common_sizes(const struct analysis_size_count *sizes)
{
    json_t *array = json_array();
    for (int i = 0; i < ANALYSIS_MAX_COMMON_SIZES && sizes[i].count; i++)
        array = append_element(
            array, set_integer(set_integer(json_object(), "bytes", sizes[i].size), "count", sizes[i].count));
    return array;
}

static json_t *encode_access_classes(const struct analysis_class_totals *classes)
{
    static const char *const keys[ANALYSIS_ACCESS_CLASSES] = {"read_only", "write_only", "read_and_write",
                                                              "no_data"};
    json_t *object = json_object();
    for (int i = 0; i < ANALYSIS_ACCESS_CLASSES; i++) {
        json_t *entry = set_integer(json_object(), "files", classes[i].file_count);
        entry = set_integer(entry, "total_size", classes[i].total_size);
        object = set_member(object, keys[i], set_integer(entry, "largest_size", classes[i].max_size));
    }
    return object;
}

static json_t *encode_layer(const struct analysis *analysis, enum dlog_io_layer layer)
{
    const struct analysis_layer_totals *totals = &analysis->layers[layer];
    json_t *object = json_pack("{ss sb}", "name", dlog_io_layers[layer].name, "partial", totals->partial);
    object = set_integer(object, "files", totals->file_count);
    object = set_transfer_counts(set_byte_counts(object, totals->bytes), totals->transfers);
    object = set_real(object, "seconds", totals->seconds);
    object =
        set_real(object, "bytes_per_second", analysis_compute_bandwidth(totals->file_bytes, totals->seconds));
    object = set_member(object, "rank_seconds", encode_operation_seconds(totals->rank_seconds));
    object = set_real(object, "own_rank_seconds", totals->exclusive_rank_seconds);
    object = set_member(object, "common_sizes", encode_common_sizes(totals->common_sizes));
    object = set_member(object, "file_counts", encode_access_classes(totals->access_classes));
    return set_counter_members(object, analysis, layer);
}

static json_t *encode_meta_operations(const struct analysis_meta_stats *meta)
{
    json_t *array = json_array();
    for (int i = 0; i < ANALYSIS_META_OPERATIONS; i++)
        if (meta->calls[i])
            array = append_element(array, json_pack("{ss sI sf}", "name", get_meta_operation_name(i), "calls",
                                                    (json_int_t)meta->calls[i], "rank_seconds",
                                                    meta->rank_seconds[i]));
    return array;
}

static json_t *encode_mpiio_levels(const dlog_word *levels)
{
    json_t *array = json_array();
    for (int level = 0; level < ANALYSIS_MPIIO_LEVELS; level++) {
        if (!levels[LEVELS_CALLS_0 + level].i)
            continue;
        json_t *object = set_integer(json_object(), "level", level);
        object = set_integer(object, "calls", levels[LEVELS_CALLS_0 + level].i);
        object = set_integer(object, "bytes", levels[LEVELS_BYTES_0 + level].i);
        object = set_integer(object, "posix_bytes", levels[LEVELS_POSIX_BYTES_0 + level].i);
        array = append_element(array, set_real(object, "rank_seconds", levels[LEVELS_F_TIME_0 + level].f));
    }
    return array;
}

json_t *set_layer_members(json_t *document, const struct analysis *analysis)
{
    json_t *layers = json_array();
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++)
        if (analysis->layers[layer].present)
            layers = append_element(layers, encode_layer(analysis, layer));
    document = set_member(document, "layers", layers);
    document = set_member(document, "metadata_calls", encode_meta_operations(&analysis->meta));
    return set_member(document, "mpiio_levels", encode_mpiio_levels(analysis->levels));
}
