/* Implements the functions of upstream's libdarshan-util that PyDarshan 3.5.0 calls, using the reader. Their
 * names and signatures are upstream's. They cannot return a message, and PyDarshan treats an error as the end
 * of the data, so they print errors to stderr. */
#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/sys.h"
#include "darshan-util/analysis/totals.h"
#include "darshan-util/reader/layouts.h"
#include "darshan-util/reader/log-header.h"
#include "darshan-util/reader/name-table.h"
#include "darshan-util/reader/read-errors.h"
#include "darshan-util/reader/record-iterator.h"
#include "darshan-util/transform/load-log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The size of a buffer that the caller passes to darshan_log_get_record, as upstream defines it. */
enum { CALLER_BUFFER_SIZE = 81920 };

struct mount_entry {
    char type[DLOG_JOB_TEXT_SIZE - 1], path[DLOG_JOB_TEXT_SIZE - 1];
};

struct module_entry {
    const char *name;
    int length, version, id, partial;
};

struct name_entry {
    uint64_t id;
    char *name;
};

/* Returns -1, upstream's error result. */
__attribute__((format(printf, 1, 2))) static int print_error(const char *format, ...)
{
    char message[DLOG_ERROR_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "Error: libdarshan-util: %s\n", message);
    return -1;
}

const char *darshan_log_get_lib_version(void)
{
    return DLOG_INTERFACE_LEVEL;
}

void darshan_free(void *memory)
{
    free(memory);
}

struct dlog_reader *darshan_log_open(const char *path)
{
    char error[DLOG_ERROR_SIZE];
    struct dlog_reader *log = dlog_reader_open(path, error);
    if (log && !dlog_reader_error(log))
        return log;
    print_error("%s", log ? dlog_reader_error(log) : error);
    dlog_reader_close(log);
    return NULL;
}

void darshan_log_close(struct dlog_reader *log)
{
    dlog_reader_close(log);
}

int darshan_log_get_job(struct dlog_reader *log, struct dlog_job_record *record)
{
    struct dlog_job job;
    char region[DLOG_JOB_REGION_SIZE];
    if (!log)
        return -1;
    dlog_load_job(&job, log);
    job.end_ns = dlog_reader_job(log)->end_ns;
    dlog_job_encode(&job, region);
    memcpy(record, region, sizeof *record);
    dlog_reader_select(log, DLOG_NAMES);
    return 0;
}

int darshan_log_get_job_runtime(struct dlog_reader *log, struct dlog_job_record job, double *seconds)
{
    if (!log)
        return -1;
    *seconds = dlog_reader_has_old_format(log)
                   ? (double)(job.end_sec - job.start_sec + 1)
                   : ((double)job.end_sec + (double)job.end_nsec / DLOG_NS_PER_SECOND) -
                         ((double)job.start_sec + (double)job.start_nsec / DLOG_NS_PER_SECOND);
    return 0;
}

/* Escapes invalid UTF-8, for which PyDarshan would raise an exception. */
static void copy_as_utf8(char *copy, size_t size, const char *text)
{
    dlog_copy_as_valid_utf8(copy, size, text, strlen(text), "");
}

int darshan_log_get_exe(struct dlog_reader *log, char *command)
{
    if (log)
        copy_as_utf8(command, DLOG_JOB_TEXT_SIZE, dlog_reader_job(log)->command);
    return log ? 0 : -1;
}

int darshan_log_get_mounts(struct dlog_reader *log, struct mount_entry **mounts, int *count)
{
    *count = 0;
    const struct dlog_job_info *job = log ? dlog_reader_job(log) : NULL;
    if (!job || (job->mount_count && !(*mounts = calloc(job->mount_count, sizeof **mounts))))
        return -1;
    for (; (size_t)*count < job->mount_count; ++*count) {
        struct mount_entry *entry = *mounts + *count;
        copy_as_utf8(entry->type, sizeof entry->type, job->mounts[*count].type);
        copy_as_utf8(entry->path, sizeof entry->path, job->mounts[*count].path);
    }
    return 0;
}

void darshan_log_get_modules(struct dlog_reader *log, struct module_entry **modules, int *count)
{
    *count = 0;
    *modules = log ? calloc(DLOG_SLOTS, sizeof **modules) : NULL;
    for (int id = 0; *modules && id < DLOG_SLOTS; id++) {
        const struct dlog_region_info *info = dlog_reader_region(log, id);
        if (dlog_region_has_records(id) && info->stored_size)
            (*modules)[(*count)++] = (struct module_entry){dlog_region_name(id), (int)info->stored_size,
                                                           (int)info->version, id, info->partial};
    }
}

/* Returns the names with an id in `selected_ids`, or all names if that is null. */
static void get_names(struct dlog_reader *log, struct name_entry **entries, int *count,
                      const struct dlog_hash_map *selected_ids)
{
    *count = 0;
    *entries = NULL;
    if (!log)
        return;
    size_t name_count = dlog_reader_count_names(log);
    dlog_reader_select(log, DLOG_NAMES);
    if (dlog_reader_has_region_error(log, DLOG_NAMES))
        print_error("%s", dlog_reader_error(log));
    *entries = calloc(name_count + 1, sizeof **entries);
    for (size_t i = 0; *entries && i < name_count; i++) {
        const struct dlog_name *name = dlog_reader_get_name_at(log, i);
        char text[4 * DLOG_NAME_MAX + 1];
        if (name->in_trailer || (selected_ids && !dlog_hash_map_find(selected_ids, name->id)))
            continue;
        copy_as_utf8(text, sizeof text, name->text);
        char *copy = strdup(text);
        if (copy)
            (*entries)[(*count)++] = (struct name_entry){name->id, copy};
    }
}

void darshan_log_get_name_records(struct dlog_reader *log, struct name_entry **entries, int *count)
{
    get_names(log, entries, count, NULL);
}

void darshan_log_get_filtered_name_records(struct dlog_reader *log, struct name_entry **entries, int *count,
                                           const uint64_t *ids, int id_count)
{
    struct dlog_hash_map selected_ids = DLOG_HEAP_HASH_MAP(sizeof *ids);
    for (int i = 0; i < id_count; i++)
        dlog_hash_map_find_or_insert(&selected_ids, ids[i]);
    get_names(log, entries, count, &selected_ids);
    dlog_hash_map_free(&selected_ids);
}

/* Returns the record followed by its segments. The block grows as segments are read, because the counts of a
 * corrupt record can exceed the available memory. */
static void *copy_dxt_record(struct dlog_reader *log, const struct dlog_trace_record *trace, size_t *size)
{
    char *block = NULL;
    int64_t missing_count = trace->writes + trace->reads;
    FILE *stream = open_memstream(&block, size);
    if (!stream)
        return NULL;
    fwrite(trace, sizeof *trace, 1, stream);
    struct dlog_segment *segments;
    enum dlog_direction direction;
    for (size_t count; (count = dlog_reader_segments(log, &segments, &direction));)
        missing_count -= (int64_t)fwrite(segments, sizeof *segments, count, stream);
    bool complete = !ferror(stream) && !missing_count;
    if (fclose(stream) == 0 && complete)
        return block;
    free(block);
    return NULL;
}

/* Upstream's in-memory Lustre record has two pointers between its counts and its arrays. */
enum { LUSTRE_HEADER_SIZE = sizeof(struct dlog_lustre_record), LUSTRE_POINTERS_SIZE = 2 * sizeof(void *) };

static void *copy_record(const dlog_word *record, int id, size_t *size)
{
    size_t header_size = id == DLOG_LUSTRE ? LUSTRE_HEADER_SIZE : *size,
           pointers_size = id == DLOG_LUSTRE ? LUSTRE_POINTERS_SIZE : 0;
    char *block = malloc(*size + pointers_size);
    if (block)
        memcpy((char *)mempcpy(block, record, header_size) + pointers_size,
               (const char *)record + header_size, *size - header_size);
    *size += pointers_size;
    return block;
}

static void set_array_pointers(char *block, int id)
{
    if (id == DLOG_LUSTRE) {
        char *components = block + LUSTRE_HEADER_SIZE + LUSTRE_POINTERS_SIZE;
        size_t size = ((struct dlog_lustre_record *)block)->components * sizeof(struct dlog_lustre_component);
        memcpy(block + LUSTRE_HEADER_SIZE, (char *[]){components, components + size}, LUSTRE_POINTERS_SIZE);
    } else if (id == DLOG_HEATMAP) {
        struct dlog_heatmap_record *heatmap = (struct dlog_heatmap_record *)block;
        int64_t *bins = (int64_t *)(heatmap + 1);
        memcpy(heatmap->unused, (int64_t *[]){bins, bins + heatmap->bins}, sizeof heatmap->unused);
    }
}

int darshan_log_get_record(struct dlog_reader *log, int id, void **buffer)
{
    if (!log || id < 0 || id >= DLOG_SLOTS)
        return -1;
    if (!dlog_reader_is_reading_region(log, id))
        dlog_reader_select(log, id);
    const dlog_word *record = dlog_reader_next(log);
    if (!record)
        return dlog_reader_has_region_error(log, id) ? print_error("%s", dlog_reader_error(log)) : 0;
    size_t size = dlog_reader_record_size(log);
    void *block = dlog_is_dxt_region(id) ? copy_dxt_record(log, (const void *)record, &size)
                                         : copy_record(record, id, &size);
    if (!block)
        return dlog_reader_has_region_error(log, id)
                   ? print_error("%s", dlog_reader_error(log))
                   : print_error("out of memory for a copy of a %s record", dlog_region_name(id));
    if (*buffer) {
        if (size <= CALLER_BUFFER_SIZE)
            memcpy(*buffer, block, size);
        free(block);
        if (size > CALLER_BUFFER_SIZE)
            return print_error("the %s record has %zu bytes, but the caller's buffer has %d",
                               dlog_region_name(id), size, CALLER_BUFFER_SIZE);
    } else {
        *buffer = block;
    }
    set_array_pointers(*buffer, id);
    return 1;
}

int darshan_accumulator_create(int id, int64_t nprocs, struct dlog_summary **summary)
{
    *summary = dlog_has_summary(id) ? malloc(sizeof **summary) : NULL;
    if (*summary)
        dlog_summary_init(*summary, id, nprocs, DLOG_ALL_SUMMARY_PARTS);
    return *summary ? 0 : -1;
}

int darshan_accumulator_inject(struct dlog_summary *summary, const char *records, int count)
{
    for (int i = 0; i < count; i++) {
        dlog_word record[DLOG_MAX_WORDS];
        size_t size = dlog_get_record_size(summary->module);
        if (!dlog_summary_add(summary, memcpy(record, records + i * size, size)))
            return -1;
    }
    return 0;
}

int darshan_accumulator_emit(struct dlog_summary *summary, struct dlog_metrics *metrics, void *total)
{
    dlog_summary_compute_metrics(summary);
    *metrics = summary->metrics;
    memcpy(total, summary->total, dlog_get_record_size(summary->module));
    return 0;
}

int darshan_accumulator_destroy(struct dlog_summary *summary)
{
    if (summary)
        dlog_summary_free(summary);
    free(summary);
    return 0;
}
