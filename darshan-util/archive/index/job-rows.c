#include "darshan-util/archive/index/job-rows.h"

#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/format/layers.h"
#include "darshan-util/archive/index/row-buffer.h"
#include "darshan-util/support/arithmetic.h"

#include <string.h>

/* A job gets MIN_FILE_ROWS rows in `files`, and another for each FILES_PER_EXTRA_ROW files that it used. */
enum { MAX_ROWS_PER_TABLE = 100, MIN_FILE_ROWS = 3, FILES_PER_EXTRA_ROW = 32 };
_Static_assert(MAX_ROWS_PER_TABLE + 2 <= ARCHIVE_MAX_POSITION,
               "append_file_rows can add two rows beyond the limit");

/* Copies the base name of the first word of `command` to `name`. Returns the text after that word. */
static const char *copy_first_basename(char name[NAME_MAX + 1], const char *command)
{
    const char *word = command + strspn(command, " "), *end = strchrnul(word, ' ');
    const char *slash = memrchr(word, '/', end - word), *start = slash ? slash + 1 : word;
    *(char *)mempcpy(name, start, MIN(end - start, NAME_MAX)) = '\0';
    return end;
}

/* Ignores a version suffix, as in python3.11. */
static bool is_interpreter(const char *name)
{
    static const char *const interpreters[] = {"python", "sh",   "bash",    "zsh",  "csh",
                                               "tcsh",   "perl", "Rscript", "julia"};
    size_t length = strcspn(name, "0123456789.");
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(interpreters); i++)
        if (strlen(interpreters[i]) == length && !strncmp(interpreters[i], name, length))
            return true;
    return false;
}

/* The program is the base name of the executable, or of the script if the executable is an interpreter. After
 * -c or -e comes code instead of a script. */
static void extract_program_name(char program[NAME_MAX + 1], const char *command)
{
    char argument[NAME_MAX + 1];
    const char *rest = copy_first_basename(program, command);
    if (!is_interpreter(program))
        return;
    do
        rest = copy_first_basename(argument, rest);
    while (*argument == '-' && strcmp(argument, "-c") != 0 && strcmp(argument, "-e") != 0);
    if (*argument && *argument != '-')
        strcpy(program, argument);
}

/* Findings with the same worst file usually estimate the same time, so only the first, which is the largest,
 * contributes its seconds. */
static double get_distinct_wasted_seconds(const struct analysis *analysis,
                                          const struct analysis_finding *finding)
{
    for (const struct analysis_finding *earlier = analysis->findings; earlier < finding; earlier++)
        if (earlier->files[0] == finding->files[0])
            return 0;
    return finding->seconds;
}

/* Returns the wasted seconds of `file`, or of `file_system` if `file` is NULL. The seconds of each finding
 * are divided among the files that it names, in proportion to their I/O time. */
static double attribute_wasted_seconds(const struct analysis *analysis, const struct analysis_file *file,
                                       const struct analysis_path_group *file_system)
{
    double wasted_seconds = 0;
    for (size_t i = 0; i < analysis->finding_count; i++) {
        const struct analysis_finding *finding = &analysis->findings[i];
        double matching_seconds = 0, total_seconds = 0;
        for (size_t j = 0; j < ANALYSIS_MAX_LISTED && finding->files[j]; j++) {
            const struct analysis_file *named_file = finding->files[j];
            total_seconds += named_file->seconds;
            if (file ? named_file == file : named_file->file_system == file_system)
                matching_seconds += named_file->seconds;
        }
        wasted_seconds +=
            get_distinct_wasted_seconds(analysis, finding) * divide_or_zero(matching_seconds, total_seconds);
    }
    return MIN(wasted_seconds, file ? file->seconds : file_system->seconds);
}

static void append_module_rows(struct dlog_buffer *buffer, const struct analysis *analysis)
{
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++) {
        const struct analysis_layer_totals *totals = &analysis->layers[layer];
        if (!totals->present)
            continue;
        struct archive_module_row row = {
            .module = dlog_io_layers[layer].name,
            .files = totals->file_count,
            .bytes_read = totals->bytes[DLOG_READ],
            .bytes_written = totals->bytes[DLOG_WRITE],
            .reads = totals->transfers[DLOG_READ],
            .writes = totals->transfers[DLOG_WRITE],
            .io_seconds = totals->seconds,
            .read_seconds = totals->rank_seconds[DLOG_READ],
            .write_seconds = totals->rank_seconds[DLOG_WRITE],
            .meta_seconds = totals->rank_seconds[ANALYSIS_META],
            .partial = totals->partial,
        };
        ARCHIVE_APPEND_ROW(buffer, row);
    }
}

static void append_file_system_rows(struct dlog_buffer *buffer, const struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->file_system_count && i < MAX_ROWS_PER_TABLE; i++) {
        const struct analysis_path_group *file_system = analysis->file_systems[i];
        struct archive_file_system_row row = {
            .place = (int64_t)i + 1,
            .path = file_system->path,
            .bytes_read = file_system->bytes[DLOG_READ],
            .bytes_written = file_system->bytes[DLOG_WRITE],
            .io_seconds = file_system->seconds,
            .lost_seconds = attribute_wasted_seconds(analysis, NULL, file_system),
            .type = file_system->type,
            .files = file_system->file_count,
        };
        ARCHIVE_APPEND_ROW(buffer, row);
    }
}

static const struct analysis_file *find_file_with_max_bytes(const struct analysis *analysis)
{
    const struct analysis_file *result = NULL;
    for (size_t i = 0; i < analysis->file_count; i++) {
        const struct analysis_file *file = analysis->files[i];
        if (file->file_system && (!result || sum_read_write(file->bytes) > sum_read_write(result->bytes)))
            result = file;
    }
    return result;
}

/* Stores the files with the highest I/O time. The top file by bytes and by wasted time is stored too, so that
 * each ranking metric finds it. Streams and DAOS objects, which have no file system, are not stored. */
static void append_file_rows(struct dlog_buffer *buffer, const struct analysis *analysis)
{
    const struct analysis_file *max_bytes_file = find_file_with_max_bytes(analysis);
    const struct analysis_file *worst_file = analysis->finding_count ? analysis->findings[0].files[0] : NULL;
    int64_t target_count =
        MIN(MIN_FILE_ROWS + (int64_t)analysis->file_count / FILES_PER_EXTRA_ROW, MAX_ROWS_PER_TABLE);
    int64_t row_count = 0;
    for (size_t i = 0; i < analysis->file_count; i++) {
        const struct analysis_file *file = analysis->files[i];
        if (!file->file_system || (row_count >= target_count && file != max_bytes_file && file != worst_file))
            continue;
        struct archive_file_row row = {
            .place = ++row_count,
            .path = file->name,
            .bytes_read = file->bytes[DLOG_READ],
            .bytes_written = file->bytes[DLOG_WRITE],
            .io_seconds = file->seconds,
            .lost_seconds = attribute_wasted_seconds(analysis, file, NULL),
            .file_system = file->file_system->path,
            .ranks = file->rank_count,
        };
        ARCHIVE_APPEND_ROW(buffer, row);
    }
}

/* Returns -1 if the CPU time was not measured. */
static double get_cpu_seconds(const dlog_word *process_record)
{
    double user_seconds = process_record[PROCESS_F_USER_TIME].f;
    return user_seconds < 0 ? -1 : user_seconds + process_record[PROCESS_F_SYSTEM_TIME].f;
}

static void append_process_rows(struct dlog_buffer *buffer, const struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->process_count && i < MAX_ROWS_PER_TABLE; i++) {
        const struct analysis_process *process = analysis->processes[i];
        const dlog_word *record = process->record;
        struct archive_process_row row = {
            .place = (int64_t)i + 1,
            .rank = record[DLOG_RANK].i,
            .pid = record[PROCESS_PID].i,
            .host = process->host,
            .command = process->command,
            .run_seconds = record[PROCESS_F_END_TIMESTAMP].f - record[PROCESS_F_START_TIMESTAMP].f,
            .io_seconds = record[PROCESS_F_IO_TIME].f,
            .bytes_read = record[PROCESS_BYTES_READ].i,
            .bytes_written = record[PROCESS_BYTES_WRITTEN].i,
            .cpu_seconds = get_cpu_seconds(record),
            .peak_memory = record[PROCESS_PEAK_MEMORY].i,
            .cycles = record[PROCESS_CYCLES].i,
            .instructions = record[PROCESS_INSTRUCTIONS].i,
            .cache_misses = record[PROCESS_CACHE_MISSES].i,
        };
        ARCHIVE_APPEND_ROW(buffer, row);
    }
}

static void append_finding_rows(struct dlog_buffer *buffer, const struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->finding_count; i++) {
        const struct analysis_finding *finding = &analysis->findings[i];
        struct archive_finding_row row = {
            .place = (int64_t)i + 1,
            .kind = finding->kind,
            .lost_seconds = finding->seconds,
            .title = finding->title,
            .files = finding->file_count,
            .worst_file = finding->files[0] ? finding->files[0]->name : NULL,
        };
        ARCHIVE_APPEND_ROW(buffer, row);
    }
}

/* Estimates for different files can still overlap, so the sum is capped at the job's I/O time. */
static double sum_wasted_seconds(const struct analysis *analysis)
{
    double seconds = 0;
    for (size_t i = 0; i < analysis->finding_count; i++)
        seconds += get_distinct_wasted_seconds(analysis, &analysis->findings[i]);
    return MIN(seconds, analysis->io_seconds);
}

/* A negative `count` or `*total` means "not measured". */
static void add_measured_count(int64_t *total, int64_t count)
{
    if (count >= 0)
        *total = clamp_count(clamp_count(*total) + count);
}

/* Aggregates each resource over the processes that measured it. It stays negative if none did. */
static void sum_process_resources(struct archive_job_row *row, const struct analysis *analysis)
{
    row->cpu_seconds = -1;
    row->peak_memory = row->cycles = row->instructions = row->cache_misses = -1;
    for (size_t i = 0; i < analysis->process_count; i++) {
        const dlog_word *record = analysis->processes[i]->record;
        double cpu_seconds = get_cpu_seconds(record);
        if (cpu_seconds >= 0)
            row->cpu_seconds = MAX(row->cpu_seconds, 0) + cpu_seconds;
        row->peak_memory = MAX(row->peak_memory, record[PROCESS_PEAK_MEMORY].i);
        add_measured_count(&row->cycles, record[PROCESS_CYCLES].i);
        add_measured_count(&row->instructions, record[PROCESS_INSTRUCTIONS].i);
        add_measured_count(&row->cache_misses, record[PROCESS_CACHE_MISSES].i);
    }
}

/* Uses the scheduler's node count, or else the number of distinct hosts, or else -1. Returns false if out of
 * memory. */
static bool count_nodes(const struct analysis *analysis, int64_t *node_count)
{
    *node_count = dlog_job_get_count(&analysis->job, DLOG_NODE_COUNT_KEY);
    if (*node_count > 0)
        return true;
    struct dlog_hash_map hosts = DLOG_HEAP_HASH_MAP(sizeof(uint64_t));
    bool ok = true;
    for (size_t i = 0; ok && i < analysis->process_count; i++)
        ok = dlog_hash_map_find_or_insert(&hosts, analysis->processes[i]->record[PROCESS_HOST].u) != NULL;
    *node_count = hosts.count ? (int64_t)hosts.count : -1;
    dlog_hash_map_free(&hosts);
    return ok;
}

/* Returns `value`, or NULL if the job does not have `key`. */
static const char *copy_metadata(const struct dlog_job *job, const char *key, char *value, size_t size)
{
    return dlog_job_get_metadata(job, key, value, size) ? value : NULL;
}

bool archive_build_job_rows(struct archive_job_rows *rows, const struct analysis *analysis,
                            const char *log_path, int64_t uid, const char *user_name)
{
    const struct dlog_job *job = &analysis->job;
    extract_program_name(rows->program, job->command);
    struct archive_job_row row = {
        .start_time = job->start_ns / DLOG_NS_PER_SECOND,
        .jobid = job->jobid,
        .uid = uid,
        .user = user_name,
        .account = copy_metadata(job, DLOG_ACCOUNT_KEY, rows->account, sizeof rows->account),
        .queue = copy_metadata(job, DLOG_QUEUE_KEY, rows->queue, sizeof rows->queue),
        .program = rows->program,
        .command = job->command,
        .nprocs = job->nprocs,
        .run_seconds = analysis->run_seconds,
        .io_seconds = analysis->io_seconds,
        .lost_seconds = sum_wasted_seconds(analysis),
        .bytes_read = analysis->bytes[DLOG_READ],
        .bytes_written = analysis->bytes[DLOG_WRITE],
        .files = analysis->regular_file_count,
        .finding = analysis->finding_count ? analysis->findings[0].kind : NULL,
        .ending = copy_metadata(job, DLOG_TERMINATION_KEY, rows->termination, sizeof rows->termination),
        .partial = job->partial != 0,
        .path = log_path,
    };
    sum_process_resources(&row, analysis);
    if (!count_nodes(analysis, &row.nodes))
        return false;
    rows->buffer.size = 0;
    append_module_rows(&rows->buffer, analysis);
    append_file_system_rows(&rows->buffer, analysis);
    append_file_rows(&rows->buffer, analysis);
    append_process_rows(&rows->buffer, analysis);
    append_finding_rows(&rows->buffer, analysis);
    ARCHIVE_APPEND_ROW(&rows->buffer, row);
    if (!rows->buffer.failed)
        return true;
    dlog_buffer_free(&rows->buffer);
    rows->buffer = (struct dlog_buffer){0}; /* clears the failure, for the next job */
    return false;
}
