#include "darshan-util/reader/fields.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/reader/layouts.h"
#include "darshan-util/reader/record-iterator.h"
#include "darshan-util/support/number.h"

#include <stdio.h>
#include <string.h>

struct field_iteration {
    struct dlog_reader *log;
    const struct dlog_module *module;
    const dlog_word *record;
    size_t word_count;
    dlog_field_visitor *visit;
    void *context;
    const dlog_word *baseline; /* if not null, counters with the same value in this record are skipped */
};

static void visit_number(const struct field_iteration *iteration, const char *name, enum dlog_type type,
                         dlog_word value)
{
    iteration->visit(&(struct dlog_field){name, type, value, NULL, strlen(name), -1}, iteration->context);
}

static void visit_integer(const struct field_iteration *iteration, const char *name, int64_t value)
{
    visit_number(iteration, name, DLOG_INTEGER, (dlog_word){.i = value});
}

static void visit_string(const struct field_iteration *iteration, const char *name, const char *text)
{
    iteration->visit(&(struct dlog_field){name, DLOG_STRING, {0}, text, strlen(name), -1},
                     iteration->context);
}

static void visit_array(const struct field_iteration *iteration, const char *name_prefix,
                        const int64_t *values, int64_t count)
{
    struct dlog_field field = {name_prefix, DLOG_INTEGER, .name_length = strlen(name_prefix)};
    for (; field.index < count; field.index++) {
        field.value.i = values[field.index];
        iteration->visit(&field, iteration->context);
    }
}

static void visit_counter_range(const struct field_iteration *iteration, size_t first, size_t end,
                                enum dlog_type integer_type)
{
    for (size_t i = first; i < end; i++) {
        if (iteration->baseline && iteration->baseline[i].u == iteration->record[i].u)
            continue;
        const struct dlog_counter *counter = &iteration->module->counters[i];
        struct dlog_field field = {
            counter->name,        dlog_is_real_rule(counter->rule) ? DLOG_REAL : integer_type,
            iteration->record[i], NULL,
            counter->name_length, -1};
        if (counter->rule == DLOG_REFERENCE) {
            field.type = DLOG_UNSIGNED;
        } else if (counter->rule == DLOG_TEXT) {
            const char *text = dlog_reader_name(iteration->log, field.value.u);
            field.type = DLOG_STRING;
            field.text = text ? text : "";
        }
        iteration->visit(&field, iteration->context);
    }
}

static void visit_counter_record(const struct field_iteration *iteration)
{
    visit_counter_range(iteration, DLOG_FIRST_COUNTER, iteration->module->word_count, DLOG_INTEGER);
}

/* The record id of the containing file is the first stored counter, but darshan-parser prints it last. */
static void visit_dataset_record(const struct field_iteration *iteration)
{
    visit_counter_range(iteration, DLOG_FIRST_COUNTER + 1, iteration->module->word_count, DLOG_INTEGER);
    visit_counter_range(iteration, DLOG_FIRST_COUNTER, DLOG_FIRST_COUNTER + 1, DLOG_INTEGER);
}

static void visit_mdhim_record(const struct field_iteration *iteration)
{
    visit_counter_record(iteration);
    visit_array(iteration, "MDHIM_SERVER_", &iteration->record[MDHIM_WORDS].i,
                iteration->record[MDHIM_SERVERS].i);
}

static void visit_heatmap_record(const struct field_iteration *iteration)
{
    const struct dlog_heatmap_record *heatmap = (const void *)iteration->record;
    const int64_t *bins = (const int64_t *)(heatmap + 1);
    visit_number(iteration, "HEATMAP_F_BIN_WIDTH_SECONDS", DLOG_REAL, (dlog_word){.f = heatmap->bin_seconds});
    visit_array(iteration, "HEATMAP_READ_BIN_", bins + heatmap->bins, heatmap->bins);
    visit_array(iteration, "HEATMAP_WRITE_BIN_", bins, heatmap->bins);
}

static void visit_dxt_record(const struct field_iteration *iteration)
{
    const struct dlog_trace_record *record = (const void *)iteration->record;
    visit_string(iteration, "DXT_HOSTNAME", record->host);
    visit_integer(iteration, "DXT_WRITE_COUNT", record->writes);
    visit_integer(iteration, "DXT_READ_COUNT", record->reads);
}

static const char *get_lustre_pattern_name(int64_t pattern)
{
    static const char *const names[] = {"raid0", [2] = "mdt", [4] = "raid0,overstriped", [8] = "foreign"};
    return (uint64_t)pattern < DLOG_ARRAY_LENGTH(names) && names[pattern] ? names[pattern] : "N/A";
}

static const char *format_lustre_flags(char text[128], int64_t flags)
{
    static const char *const names[] = {"stale",     "prefrd", "prefwr",   "offline", "init",    "nosync",
                                        "extension", "parity", "compress", "partial", "nocompr", "neg"};
    char *end = text;
    for (size_t bit = 0; bit < DLOG_ARRAY_LENGTH(names); bit++)
        if (flags >> bit & 1)
            end = stpcpy(stpcpy(end, ","), names[bit]);
    return flags == -1 ? "N/A" : end == text ? "0" : text + 1;
}

static const char *replace_suffix(char *name, char *suffix_start, const char *suffix)
{
    strcpy(suffix_start, suffix);
    return name;
}

static void visit_lustre_record(const struct field_iteration *iteration)
{
    const struct dlog_lustre_record *layout = (const void *)iteration->record;
    const int64_t *osts = dlog_get_lustre_osts(layout);
    char name[32 + DLOG_NUMBER_SIZE], text[128];
    visit_integer(iteration, "LUSTRE_NUM_COMPONENTS", layout->components);
    visit_integer(iteration, "LUSTRE_NUM_STRIPES", layout->stripes);
    for (int64_t i = 0; i < layout->components; i++) {
        const struct dlog_lustre_component *component = dlog_get_lustre_components(layout) + i;
        char *end = dlog_put_unsigned(stpcpy(name, "LUSTRE_COMP"), i + 1);
        visit_integer(iteration, replace_suffix(name, end, "_STRIPE_SIZE"), component->stripe_size);
        visit_integer(iteration, replace_suffix(name, end, "_STRIPE_COUNT"), component->stripe_count);
        visit_string(iteration, replace_suffix(name, end, "_STRIPE_PATTERN"),
                     get_lustre_pattern_name(component->pattern));
        visit_string(iteration, replace_suffix(name, end, "_FLAGS"),
                     format_lustre_flags(text, component->flags));
        visit_integer(iteration, replace_suffix(name, end, "_EXT_START"), component->start);
        visit_integer(iteration, replace_suffix(name, end, "_EXT_END"), component->end);
        visit_integer(iteration, replace_suffix(name, end, "_MIRROR_ID"), component->mirror);
        *(char *)mempcpy(text, component->pool, sizeof component->pool) = '\0';
        visit_string(iteration, replace_suffix(name, end, "_POOL_NAME"), *text ? text : "N/A");
        visit_array(iteration, replace_suffix(name, end, "_OST_ID_"), osts, component->stripe_count);
        osts += component->stripe_count;
    }
}

static void visit_apmpi_record(const struct field_iteration *iteration)
{
    bool has_sync_times = dlog_reader_has_apmpi_sync_times(iteration->log);
    if (iteration->word_count == APMPI_HEADER_WORDS) {
        visit_number(iteration, "MPI_TOTAL_COMM_TIME_VARIANCE", DLOG_REAL, iteration->record[APMPI_VARIANCE]);
        if (has_sync_times)
            visit_number(iteration, "MPI_TOTAL_COMM_SYNC_TIME_VARIANCE", DLOG_REAL,
                         iteration->record[APMPI_SYNC_VARIANCE]);
        return;
    }
    char host[APMPI_HOST_SIZE + 1] = "";
    visit_string(iteration, "MPI_PROCESSOR_NAME",
                 memcpy(host, iteration->record + APMPI_WORDS, APMPI_HOST_SIZE));
    visit_counter_range(iteration, DLOG_FIRST_COUNTER, has_sync_times ? APMPI_COMM_TIME : APMPI_FIRST_SYNC,
                        DLOG_UNSIGNED);
    visit_counter_range(iteration, APMPI_COMM_TIME, APMPI_WORDS - !has_sync_times, DLOG_UNSIGNED);
}

/* The low 31 bits of the word are the mode. Bit 31 is set if the nodes had different modes. */
static void visit_apxc_mode(const struct field_iteration *iteration, const char *name,
                            const char *const *mode_names, size_t count, int word_index)
{
    char consistent_name[64];
    uint64_t value = iteration->record[word_index].u, mode = value & INT32_MAX;
    visit_string(iteration, name, mode_names[mode < count ? mode : 0]);
    snprintf(consistent_name, sizeof consistent_name, "%s_CONSISTENT", name);
    visit_integer(iteration, consistent_name, !(value >> 31 & 1));
}

static void visit_apxc_record(const struct field_iteration *iteration)
{
    static const char *const memory_modes[] = {"MM_UNKNOWN", "MM_FLAT", "MM_EQUAL", "MM_SPLIT", "MM_CACHE"};
    static const char *const cluster_modes[] = {"CM_UNKNOWN", "CM_ALL2ALL", "CM_QUAD",
                                                "CM_HEMI",    "CM_SNC4",    "CM_SNC2"};
    if (iteration->word_count != APXC_HEADER_WORDS) {
        visit_counter_range(iteration, DLOG_FIRST_COUNTER, iteration->module->word_count, DLOG_UNSIGNED);
        return;
    }
    visit_integer(iteration, "APXC_GROUPS", iteration->record[APXC_GROUPS].i);
    visit_integer(iteration, "APXC_CHASSIS", iteration->record[APXC_CHASSIS].i);
    visit_integer(iteration, "APXC_BLADES", iteration->record[APXC_BLADES].i);
    visit_apxc_mode(iteration, "APXC_MEMORY_MODE", memory_modes, DLOG_ARRAY_LENGTH(memory_modes),
                    APXC_MEMORY_MODE);
    visit_apxc_mode(iteration, "APXC_CLUSTER_MODE", cluster_modes, DLOG_ARRAY_LENGTH(cluster_modes),
                    APXC_CLUSTER_MODE);
    visit_number(iteration, "APXC_APPLICATION_ID", DLOG_UNSIGNED, iteration->record[APXC_APPLICATION_ID]);
}

/* The regions that need more than visit_counter_record. */
static void (*const custom_visitors[DLOG_REGIONS])(const struct field_iteration *) = {
    [DLOG_H5D] = visit_dataset_record,     [DLOG_PNETCDF_VAR] = visit_dataset_record,
    [DLOG_LUSTRE] = visit_lustre_record,   [DLOG_DXT_POSIX] = visit_dxt_record,
    [DLOG_DXT_MPIIO] = visit_dxt_record,   [DLOG_MDHIM] = visit_mdhim_record,
    [DLOG_APXC] = visit_apxc_record,       [DLOG_APMPI] = visit_apmpi_record,
    [DLOG_HEATMAP] = visit_heatmap_record,
};

void dlog_reader_visit_changed_fields(struct dlog_reader *log, enum dlog_region region,
                                      const dlog_word *record, size_t size, const dlog_word *baseline,
                                      dlog_field_visitor *visit, void *context)
{
    struct field_iteration iteration = {
        log, dlog_get_record_layout(region), record, size / sizeof *record, visit, context, baseline};
    (custom_visitors[region] ? custom_visitors[region] : visit_counter_record)(&iteration);
}

void dlog_reader_fields(struct dlog_reader *log, enum dlog_region region, const dlog_word *record,
                        size_t size, dlog_field_visitor *visit, void *context)
{
    dlog_reader_visit_changed_fields(log, region, record, size, NULL, visit, context);
}
