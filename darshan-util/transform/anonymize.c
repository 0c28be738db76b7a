#include "darshan-util/transform/anonymize.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/format/layers.h"
#include "darshan-util/reader/layouts.h"
#include "darshan-util/transform/siphash.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

/* The name suffix of the record that aggregates the evicted records of a directory. */
#define AGGREGATE_SUFFIX "/<other files>"

/* Each category is hashed with its own key, so that a known pseudonym reveals nothing about another category.
 * The numbers are part of the key: changing them changes the pseudonyms that a given --key produces. */
enum category { FILE_NAME, WELL_KNOWN, COMMAND, HOST, HINTS, PROCESS, MOUNT, JOB, USER, STORAGE };

struct special_id {
    uint64_t id;
    enum category category;
    const char *text; /* the name to keep; set for WELL_KNOWN only */
};

/* Readers recognize these records, and the heat maps, by their ids. */
static const char *const well_known_names[] = {"<STDIN>",
                                               "<STDOUT>",
                                               "<STDERR>",
                                               "darshan-bgq-record",
                                               "total-mdhim-obj-stats",
                                               "darshan-apmpi-header",
                                               "darshan-apxc-header",
                                               "APMPI",
                                               "APXC"};

/* Any other MPI-IO hint could hold a path or a host name. */
static const char allowed_hint_pattern[] =
    "^(romio_|cb_|ind_|striping_|collective_|nc_|start_iodevice)[a-z_]*="
    "([0-9]+|true|false|enable|disable|automatic)$";

static uint64_t hash_bytes(const struct dlog_anonymizer *anonymizer, enum category category, const void *data,
                           size_t size)
{
    return dlog_compute_siphash((uint64_t[]){anonymizer->key[0] + category, anonymizer->key[1]}, data, size);
}

static uint64_t hash_string(const struct dlog_anonymizer *anonymizer, enum category category,
                            const char *text)
{
    return hash_bytes(anonymizer, category, text, strlen(text));
}

/* Returns a number from 1 to INT32_MAX. */
static int64_t pseudonymize_number(const struct dlog_anonymizer *anonymizer, enum category category,
                                   int64_t number)
{
    return (int64_t)(hash_bytes(anonymizer, category, &number, sizeof number) % INT32_MAX) + 1;
}

static void pseudonymize_job_id(const struct dlog_anonymizer *anonymizer, int64_t *id)
{
    if (anonymizer->options.jobid && *id > 0)
        *id = pseudonymize_number(anonymizer, JOB, *id);
}

/* Clears all `size` bytes of a character array, because stale data may follow the terminating NUL. */
static void pseudonymize_text_field(const struct dlog_anonymizer *anonymizer, enum category category,
                                    char *field, size_t size)
{
    size_t length = strnlen(field, size);
    uint64_t pseudonym = hash_bytes(anonymizer, category, field, length);
    memset(field, 0, size);
    if (length)
        snprintf(field, size, "%" PRIu64, pseudonym);
}

/* A WELL_KNOWN id keeps its category. Returns false if allocation fails. */
static bool add_special_id(struct dlog_anonymizer *anonymizer, uint64_t id, enum category category,
                           const char *text)
{
    struct special_id *entry = dlog_hash_map_find_or_insert(&anonymizer->special_ids, id);
    if (entry && entry->category != WELL_KNOWN)
        *entry = (struct special_id){id, category, text};
    return entry != NULL;
}

static bool add_well_known_name(struct dlog_anonymizer *anonymizer, const char *name)
{
    return add_special_id(anonymizer, dlog_hash_bytes(name, strlen(name)), WELL_KNOWN, name);
}

static bool collect_special_ids(struct dlog_anonymizer *anonymizer)
{
    struct dlog_reader *log = anonymizer->log;
    bool ok = add_special_id(anonymizer, 0, WELL_KNOWN, "");
    for (size_t i = 0; ok && i < DLOG_ARRAY_LENGTH(well_known_names); i++)
        ok = add_well_known_name(anonymizer, well_known_names[i]);
    for (int layer = 0; ok && layer < DLOG_IO_LAYER_COUNT; layer++)
        if (*dlog_io_layers[layer].heatmap_name)
            ok = add_well_known_name(anonymizer, dlog_io_layers[layer].heatmap_name);
    dlog_reader_select(log, DLOG_PROCESS);
    for (const dlog_word *record; ok && (record = dlog_reader_next(log));)
        ok = add_special_id(anonymizer, record[DLOG_ID].u, PROCESS, NULL) &&
             add_special_id(anonymizer, record[PROCESS_HOST].u, HOST, NULL) &&
             add_special_id(anonymizer, record[PROCESS_COMMAND].u, COMMAND, NULL);
    dlog_reader_select(log, DLOG_LEVELS);
    for (const dlog_word *record; ok && (record = dlog_reader_next(log));)
        ok = add_special_id(anonymizer, record[LEVELS_HINTS].u, HINTS, NULL);
    return ok;
}

bool dlog_anonymizer_init(struct dlog_anonymizer *anonymizer, struct dlog_reader *log,
                          const struct dlog_anonymize_options *options, struct dlog_error *error)
{
    *anonymizer =
        (struct dlog_anonymizer){*options, log, .special_ids = DLOG_HEAP_HASH_MAP(sizeof(struct special_id))};
    if (!dlog_anonymizer_is_enabled(anonymizer))
        return true;
    if (!options->key && getentropy(anonymizer->key, sizeof anonymizer->key) != 0)
        return dlog_set_error(error, "cannot generate a random anonymization key: %m");
    for (uint64_t i = 0; options->key && i < DLOG_ARRAY_LENGTH(anonymizer->key); i++)
        anonymizer->key[i] = dlog_compute_siphash((uint64_t[]){i, 0}, options->key, strlen(options->key));
    if (regcomp(&anonymizer->allowed_hint, allowed_hint_pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return dlog_set_out_of_memory(error, "the allowlist of MPI-IO hints");
    if ((options->names || options->commands) && !collect_special_ids(anonymizer)) {
        dlog_anonymizer_free(anonymizer);
        return dlog_set_out_of_memory(error, "the table of process, host and command ids");
    }
    return true;
}

void dlog_anonymizer_free(struct dlog_anonymizer *anonymizer)
{
    if (dlog_anonymizer_is_enabled(anonymizer))
        regfree(&anonymizer->allowed_hint);
    dlog_hash_map_free(&anonymizer->special_ids);
}

static bool should_replace(const struct dlog_anonymizer *anonymizer, enum category category)
{
    const struct dlog_anonymize_options *options = &anonymizer->options;
    if (category == PROCESS)
        return options->commands || options->names;
    return category == COMMAND ? options->commands : category != WELL_KNOWN && options->names;
}

uint64_t dlog_anonymize_id(const struct dlog_anonymizer *anonymizer, uint64_t id)
{
    const struct special_id *special = dlog_hash_map_find(&anonymizer->special_ids, id);
    return should_replace(anonymizer, special ? special->category : FILE_NAME)
               ? hash_bytes(anonymizer, FILE_NAME, &id, sizeof id)
               : id;
}

/* Writes the pseudonym of a mount point, and returns the end of the string. That of the root directory is
 * empty, so that a slash can follow any result. */
static char *format_mount_pseudonym(const struct dlog_anonymizer *anonymizer, char *buffer, const char *path)
{
    *buffer = '\0';
    return buffer +
           (strcmp(path, "/") ? sprintf(buffer, "/%" PRIu64, hash_string(anonymizer, MOUNT, path)) : 0);
}

/* Copies the allowed entries of the ";"-separated `hints` to `buffer`, and returns `buffer`. */
static char *filter_hints(const struct dlog_anonymizer *anonymizer, char buffer[DLOG_NAME_MAX + 1],
                          const char *hints)
{
    char hints_copy[DLOG_NAME_MAX + 1], *remaining = hints_copy, *end = buffer;
    snprintf(hints_copy, sizeof hints_copy, "%s", hints);
    *end = '\0';
    for (const char *hint; (hint = strsep(&remaining, ";"));)
        if (regexec(&anonymizer->allowed_hint, hint, 0, NULL, 0) == 0)
            end = stpcpy(stpcpy(end, end == buffer ? "" : ";"), hint);
    return buffer;
}

const char *dlog_anonymize_name(const struct dlog_anonymizer *anonymizer, const struct dlog_name *name,
                                char buffer[DLOG_NAME_MAX + 1])
{
    const struct special_id *special = dlog_hash_map_find(&anonymizer->special_ids, name->id);
    enum category category = special ? special->category : FILE_NAME;
    if (category == WELL_KNOWN)
        return special->text;
    if (!should_replace(anonymizer, category) || !name->length)
        return name->text;
    if (category == HINTS)
        return filter_hints(anonymizer, buffer, name->text);
    if (category != FILE_NAME) {
        sprintf(buffer, "%" PRIu64, hash_string(anonymizer, category, name->text));
        return buffer;
    }
    /* A file stays below the pseudonym of its mount point, so that its file system type is still known. */
    const struct dlog_mount *mount = dlog_reader_mount(anonymizer->log, name->text);
    const char *last_slash = strrchr(name->text, '/');
    sprintf(mount ? stpcpy(format_mount_pseudonym(anonymizer, buffer, mount->path), "/") : buffer,
            "%" PRIu64 "%s", dlog_anonymize_id(anonymizer, name->id),
            last_slash && !strcmp(last_slash, AGGREGATE_SUFFIX) ? AGGREGATE_SUFFIX : "");
    return buffer;
}

static void anonymize_metadata(const struct dlog_anonymizer *anonymizer, struct dlog_job *job)
{
    char buffer[DLOG_NAME_MAX + 1];
    const char *hints = dlog_reader_metadata(anonymizer->log, DLOG_HINTS_KEY);
    dlog_job_anonymize_metadata(job);
    if (hints && *filter_hints(anonymizer, buffer, hints))
        dlog_job_set_metadata(job, DLOG_HINTS_KEY, buffer);
}

static void anonymize_mounts(const struct dlog_anonymizer *anonymizer, struct dlog_job *job)
{
    const struct dlog_job_info *info = dlog_reader_job(anonymizer->log);
    *job->mounts = '\0';
    /* The pseudonyms may not all fit. The shortest paths, which are the main file systems, are added first.
     */
    for (size_t i = info->mount_count; i--;) {
        char path[32];
        format_mount_pseudonym(anonymizer, path, info->mounts[i].path);
        dlog_job_append_mount(job, info->mounts[i].type, *path ? path : "/");
    }
}

void dlog_anonymize_job(const struct dlog_anonymizer *anonymizer, struct dlog_job *job)
{
    pseudonymize_job_id(anonymizer, &job->jobid);
    if (anonymizer->options.uid)
        job->uid = pseudonymize_number(anonymizer, USER, job->uid);
    if (anonymizer->options.commands)
        pseudonymize_text_field(anonymizer, COMMAND, job->command, sizeof job->command);
    if (anonymizer->options.names)
        anonymize_mounts(anonymizer, job);
    if (dlog_anonymizer_is_enabled(anonymizer))
        anonymize_metadata(anonymizer, job);
}

/* Replaces the host names, Lustre pool names and DAOS ids that are stored inside a record. */
static void anonymize_embedded_names(const struct dlog_anonymizer *anonymizer, enum dlog_region region,
                                     dlog_word *record, size_t size)
{
    const struct dlog_module *module = dlog_get_record_layout(region);
    if (dlog_is_dxt_region(region)) {
        struct dlog_trace_record *dxt_record = (struct dlog_trace_record *)record;
        pseudonymize_text_field(anonymizer, HOST, dxt_record->host, sizeof dxt_record->host);
        dxt_record->unused = 0;
    } else if (region == DLOG_LUSTRE) {
        struct dlog_lustre_component *components = dlog_get_lustre_components(record);
        for (int64_t i = 0; i < ((struct dlog_lustre_record *)record)->components; i++)
            pseudonymize_text_field(anonymizer, STORAGE, components[i].pool, sizeof components[i].pool);
    } else if (region == DLOG_APMPI && size == dlog_get_record_size(module)) {
        pseudonymize_text_field(anonymizer, HOST, (char *)(record + module->word_count), APMPI_HOST_SIZE);
    } else if (region == DLOG_DFS || region == DLOG_DAOS) {
        for (dlog_word *word = record + module->word_count; (char *)word < (char *)record + size; word++)
            word->u = word->u ? hash_bytes(anonymizer, STORAGE, word, sizeof *word) : 0;
    }
}

void dlog_anonymize_record(const struct dlog_anonymizer *anonymizer, enum dlog_region region,
                           dlog_word *record, size_t size)
{
    /* Process ids count as job ids, because a job without a scheduler has a process id as its job id. */
    if (region == DLOG_PROCESS) {
        pseudonymize_job_id(anonymizer, &record[PROCESS_PID].i);
        pseudonymize_job_id(anonymizer, &record[PROCESS_PARENT_PID].i);
    } else if (region == DLOG_BGQ) {
        pseudonymize_job_id(anonymizer, &record[BGQ_CSJOBID].i);
    } else if (region == DLOG_APXC && size == APXC_HEADER_WORDS * sizeof *record) {
        pseudonymize_job_id(anonymizer, &record[APXC_APPLICATION_ID].i);
    }
    if (!anonymizer->options.names && !anonymizer->options.commands)
        return;
    const struct dlog_module *module = dlog_get_record_layout(region);
    record[DLOG_ID].u = dlog_anonymize_id(anonymizer, record[DLOG_ID].u);
    for (uint32_t i = DLOG_FIRST_COUNTER; i < module->word_count; i++)
        if (module->counters[i].rule == DLOG_REFERENCE || module->counters[i].rule == DLOG_TEXT)
            record[i].u = dlog_anonymize_id(anonymizer, record[i].u);
    if (anonymizer->options.names)
        anonymize_embedded_names(anonymizer, region, record, size);
}
