#include "darshan-util/transform/convert-log.h"
#include "darshan-log/build/regions.h"
#include "darshan-log/format/trace-regions.h"
#include "darshan-util/reader/layouts.h"
#include "darshan-util/reader/region-access.h"
#include "darshan-util/transform/convert-trace.h"
#include "darshan-util/transform/load-log.h"
#include "darshan-util/transform/unknown-data.h"

#include <inttypes.h>
#include <string.h>

struct log_converter {
    struct dlog_reader *log;
    const char *path;
    const struct dlog_convert_options *options;
    struct dlog_anonymizer anonymizer;
    struct dlog_hash_map
        selected_names; /* with `only_file`: its id, and the ids of its records' text counters */
};

static bool writes_trace_as_dxt(const struct dlog_convert_options *options)
{
    return options->add_dxt || options->only_file;
}

static bool select_names(struct log_converter *converter, uint64_t file, struct dlog_error *error)
{
    struct dlog_reader *log = converter->log;
    if (!dlog_reader_name(log, file))
        return dlog_set_error(error, "%s has no record with the id %" PRIu64, converter->path, file);
    bool ok = dlog_hash_map_find_or_insert(&converter->selected_names, file);
    for (int region = DLOG_SLOTS; region < DLOG_REGIONS; region++) {
        const struct dlog_module *module = dlog_get_record_layout(region);
        dlog_reader_select(log, region);
        for (const dlog_word *record; (record = dlog_reader_next(log));)
            for (uint32_t i = DLOG_FIRST_COUNTER; ok && record[DLOG_ID].u == file && i < module->word_count;
                 i++)
                if (module->counters[i].rule == DLOG_TEXT)
                    ok = dlog_hash_map_find_or_insert(&converter->selected_names, record[i].u);
    }
    return ok || dlog_set_out_of_memory(error, "the ids of the selected names");
}

static bool convert_job(const struct log_converter *converter, struct dlog_job *job, struct dlog_error *error)
{
    const struct dlog_convert_options *options = converter->options;
    const struct dlog_reader *log = converter->log;
    dlog_load_job(job, log);
    if (writes_trace_as_dxt(options) && dlog_reader_metadata(log, DLOG_DROPPED_EVENTS_KEY))
        job->partial |=
            1 << DLOG_DXT_POSIX | (dlog_reader_has_region(log, DLOG_MPIIO) ? 1 << DLOG_DXT_MPIIO : 0);
    dlog_anonymize_job(&converter->anonymizer, job);
    if (options->reset_metadata) {
        *job->metadata = '\0';
        /* PyDarshan's summary fails without this key. */
        dlog_job_set_metadata(job, DLOG_LIB_VERSION_KEY,
                              dlog_reader_metadata(log, DLOG_LIB_VERSION_KEY) ?: DLOG_INTERFACE_LEVEL);
    }
    for (size_t i = 0; i < options->annotation_count; i++) {
        const struct dlog_pair *annotation = &options->annotations[i];
        char key[DLOG_METADATA_SIZE];
        dlog_copy_as_valid_utf8(key, sizeof key, annotation->key, strlen(annotation->key), "");
        if (!dlog_job_set_metadata(job, key, annotation->value))
            return dlog_set_error(
                error,
                "the annotation '%s' with a value of %zu bytes does not fit in the metadata: %zu of %d "
                "bytes are in use",
                key, strlen(annotation->value), strlen(job->metadata), DLOG_METADATA_SIZE - 1);
    }
    return true;
}

static void write_names(const struct log_converter *converter, bool in_trailer, struct dlog_writer *writer)
{
    for (size_t i = 0, count = dlog_reader_count_names(converter->log); i < count; i++) {
        const struct dlog_name *name = dlog_reader_get_name_at(converter->log, i);
        if (name->in_trailer != in_trailer ||
            (converter->options->only_file && !dlog_hash_map_find(&converter->selected_names, name->id)))
            continue;
        char buffer[DLOG_NAME_MAX + 1];
        uint64_t id = dlog_anonymize_id(&converter->anonymizer, name->id);
        const char *text = dlog_anonymize_name(&converter->anonymizer, name, buffer);
        dlog_writer_put(writer, &id, sizeof id);
        dlog_writer_put(writer, text, strlen(text) + 1);
    }
}

static void write_records(const struct log_converter *converter, enum dlog_region region,
                          struct dlog_writer *writer)
{
    struct dlog_reader *log = converter->log;
    const uint64_t *only_file = converter->options->only_file;
    dlog_reader_select(log, region);
    for (dlog_word *record; !writer->error && (record = dlog_reader_next(log));) {
        if (only_file && record[DLOG_ID].u != *only_file)
            continue;
        dlog_anonymize_record(&converter->anonymizer, region, record, dlog_reader_record_size(log));
        dlog_writer_put(writer, record, dlog_reader_record_size(log));
        struct dlog_segment *segments;
        enum dlog_direction direction;
        for (size_t count; (count = dlog_reader_segments(log, &segments, &direction));)
            dlog_writer_put(writer, segments, count * sizeof *segments);
    }
}

static void write_region(void *context, enum dlog_region region, struct dlog_writer *writer)
{
    const struct log_converter *converter = context;
    const struct dlog_convert_options *options = converter->options;
    if (region == DLOG_NAMES || region == DLOG_TEXTS)
        write_names(converter, region == DLOG_TEXTS, writer);
    else if (dlog_is_trailer_trace(region) && !options->only_file)
        dlog_convert_trace_section(writer, &converter->anonymizer, region);
    else if (dlog_is_dxt_region(region) && writes_trace_as_dxt(options) &&
             !dlog_reader_has_region(converter->log, region))
        dlog_convert_trace_to_dxt(writer, &converter->anonymizer, region, options->only_file);
    else
        write_records(converter, region, writer);
}

static void write_log(struct log_converter *converter, const struct dlog_job *job, struct dlog_writer *writer)
{
    const struct dlog_convert_options *options = converter->options;
    writer->header.method = options->method;
    dlog_write_regions(writer, job, write_region, converter);
    dlog_warn_of_omitted_modules(converter->log, converter->path, options->warnings);
    if (dlog_anonymizer_is_enabled(&converter->anonymizer))
        dlog_warn_of_omitted_sections(converter->log, converter->path, "it cannot be anonymized",
                                      options->warnings);
    else if (options->only_file)
        dlog_warn_of_omitted_sections(converter->log, converter->path, "it cannot be filtered by file",
                                      options->warnings);
    else
        dlog_copy_unknown_sections(converter->log, writer);
}

bool dlog_convert_log(struct dlog_reader *log, const char *path, const struct dlog_convert_options *options,
                      struct dlog_writer *writer, struct dlog_error *error)
{
    struct log_converter converter = {log, path, options,
                                      .selected_names = DLOG_HEAP_HASH_MAP(sizeof(uint64_t))};
    struct dlog_job job;
    if (!dlog_anonymizer_init(&converter.anonymizer, log, &options->anonymize, error))
        return false;
    bool ok = (!options->only_file || select_names(&converter, *options->only_file, error)) &&
              convert_job(&converter, &job, error);
    if (ok)
        write_log(&converter, &job, writer);
    dlog_anonymizer_free(&converter.anonymizer);
    dlog_hash_map_free(&converter.selected_names);
    return dlog_reader_error(log) ? dlog_set_error(error, "%s: %s", path, dlog_reader_error(log)) : ok;
}
