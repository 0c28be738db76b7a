/* The merge reads each input twice. The first pass merges the jobs, which gives the common start time. The
 * second pass loads the records, whose timestamps are relative to that time. */
#include "darshan-util/transform/merge-logs.h"
#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-util/reader/open.h"
#include "darshan-util/transform/load-log.h"
#include "darshan-util/transform/unknown-data.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct input {
    const char *path;
    struct dlog_reader *log; /* stays open between the passes only if the path is not a regular file */
    int64_t start_ns;
    size_t argument_index;
};

struct log_merger {
    const struct dlog_merge_options *options;
    struct dlog_builder builder;
    struct input *inputs;
    size_t input_count;
    size_t failed_count;        /* number of unreadable or corrupt inputs */
    struct dlog_hash_map files; /* the device and inode numbers of the inputs */
};

static void report_input_error(struct log_merger *merger, const char *path, const char *message)
{
    merger->failed_count++;
    dlog_report_message(merger->options->input_errors, "%s: %s", path, message);
}

static struct dlog_reader *open_input(struct log_merger *merger, const char *path)
{
    char message[DLOG_ERROR_SIZE];
    struct dlog_reader *log = dlog_reader_open_threaded(strcmp(path, "-") ? path : NULL, message);
    if (!log)
        report_input_error(merger, path, message);
    return log;
}

/* Merges the job of one log, and appends the log to `inputs`. Returns false if allocation fails. */
static bool scan_input(struct log_merger *merger, const char *path, size_t argument_index)
{
    struct stat status;
    bool is_regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (is_regular) {
        size_t old_count = merger->files.count;
        if (!dlog_hash_map_find_or_insert_wide(&merger->files, (uint64_t[]){status.st_dev, status.st_ino}, 2))
            return false;
        if (merger->files.count == old_count) {
            dlog_report_message(merger->options->warnings, "%s is given twice, and is merged only once",
                                path);
            return true;
        }
    }
    struct dlog_reader *log = open_input(merger, path);
    if (!log)
        return true;
    struct dlog_job job;
    dlog_load_job(&job, log);
    dlog_job_merge(&merger->builder.job, &job);
    merger->inputs[merger->input_count++] =
        (struct input){path, is_regular ? NULL : log, job.start_ns, argument_index};
    if (is_regular)
        dlog_reader_close(log);
    return true;
}

/* `present_ranks` is null unless an input lacks ranks. */
static void load_input(struct log_merger *merger, struct input *input, bool *present_ranks)
{
    struct dlog_reader *log = input->log ?: open_input(merger, input->path);
    if (!log)
        return;
    dlog_warn_of_omitted_modules(log, input->path, merger->options->warnings);
    dlog_warn_of_omitted_sections(log, input->path, "this release has no merge rule for it",
                                  merger->options->warnings);
    dlog_load_log(&merger->builder, log);
    if (present_ranks)
        dlog_load_ranks(log, present_ranks);
    if (dlog_reader_error(log))
        report_input_error(merger, input->path, dlog_reader_error(log));
    dlog_reader_close(log);
    input->log = NULL;
}

static int compare_start_times(const void *left, const void *right)
{
    const struct input *a = left, *b = right;
    return DLOG_COMPARE(a->start_ns, b->start_ns) ?: DLOG_COMPARE(a->argument_index, b->argument_index);
}

static bool load_inputs(struct log_merger *merger, char *const *paths, size_t path_count,
                        struct dlog_error *error)
{
    struct dlog_job *job = &merger->builder.job;
    bool ok = (merger->inputs = calloc(path_count, sizeof *merger->inputs));
    for (size_t i = 0; ok && i < path_count; i++)
        ok = scan_input(merger, paths[i], i);
    if (!ok)
        return dlog_set_out_of_memory(error, "the list of input logs");
    /* The size does not depend on nprocs, because a file can be replaced between the two passes. */
    bool *present_ranks = NULL;
    if (dlog_job_find_metadata(job, DLOG_MISSING_RANKS_KEY) &&
        !(present_ranks = calloc(DLOG_MAX_RANKS, sizeof *present_ranks)))
        return dlog_set_out_of_memory(error, "the set of present ranks");
    /* The traces of the inputs are concatenated, so the inputs are loaded in chronological order. */
    qsort(merger->inputs, merger->input_count, sizeof *merger->inputs, compare_start_times);
    for (size_t i = 0; i < merger->input_count; i++)
        load_input(merger, &merger->inputs[i], present_ranks);
    if (present_ranks)
        dlog_job_set_missing_ranks(job, present_ranks);
    free(present_ranks);
    if (merger->failed_count && (!merger->options->salvage || !merger->input_count))
        return dlog_set_error(error,
                              "%zu of %zu input logs are unreadable or corrupt, so nothing was written",
                              merger->failed_count, path_count);
    return true;
}

static bool set_end_time(struct dlog_job *job, int64_t end_seconds, struct dlog_error *error)
{
    const int64_t min_seconds = job->start_ns / DLOG_NS_PER_SECOND,
                  max_seconds = INT64_MAX / DLOG_NS_PER_SECOND - 1;
    if (end_seconds && (end_seconds < min_seconds || end_seconds > max_seconds))
        return dlog_set_error(
            error, "the job end time is %" PRId64 ", expected %" PRId64 " (the start time) to %" PRId64,
            end_seconds, min_seconds, max_seconds);
    job->end_ns = MAX(job->start_ns, end_seconds ? end_seconds * DLOG_NS_PER_SECOND : job->end_ns);
    return true;
}

bool dlog_merge_logs(char *const *paths, size_t path_count, const struct dlog_merge_options *options,
                     struct dlog_writer *writer, struct dlog_error *error)
{
    struct log_merger merger = {options, .files = DLOG_HEAP_HASH_MAP(2 * sizeof(uint64_t))};
    bool ok = load_inputs(&merger, paths, path_count, error) &&
              set_end_time(&merger.builder.job, options->end_seconds, error);
    if (ok && options->reduce_shared)
        dlog_builder_reduce_shared_records(&merger.builder);
    if (ok)
        dlog_builder_write_log(&merger.builder, writer);
    for (size_t i = 0; i < merger.input_count; i++)
        dlog_reader_close(merger.inputs[i].log);
    free(merger.inputs);
    dlog_hash_map_free(&merger.files);
    dlog_builder_free(&merger.builder);
    return ok;
}
