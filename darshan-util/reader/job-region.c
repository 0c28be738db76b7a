#include "darshan-util/reader/job-region.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/mounts.h"
#include "darshan-log/base/sys.h"
#include "darshan-util/reader/layouts.h"
#include "darshan-util/reader/log-header.h"
#include "darshan-util/reader/read-errors.h"
#include "darshan-util/reader/reader-state.h"
#include "darshan-util/reader/region-access.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The region begins with these int64_t fields. Formats before 3.41 have no nanosecond fields. */
enum { UID, START_SEC, START_NSEC, END_SEC, END_NSEC, NPROCS, JOBID, FIELD_COUNT };
enum { OLD_FIELD_COUNT = FIELD_COUNT - 2 };

static bool check_range(struct dlog_reader *log, const char *name, int64_t value, int64_t min, int64_t max)
{
    if (value >= min && value <= max)
        return true;
    dlog_reader_set_region_error(log, DLOG_JOB_REGION, "%s is %" PRId64 ", expected %" PRId64 " to %" PRId64,
                                 name, value, min, max);
    return false;
}

static bool decode_fields(struct dlog_reader *log, const char *content)
{
    const int64_t max_seconds = INT64_MAX / DLOG_NS_PER_SECOND - 1;
    int64_t fields[FIELD_COUNT];
    memcpy(fields, content, sizeof fields);
    if (log->byte_swapped)
        dlog_swap_words(fields, FIELD_COUNT);
    if (dlog_reader_has_old_format(log))
        memcpy(fields, (int64_t[]){fields[0], fields[1], 0, fields[2], 0, fields[3], fields[4]},
               sizeof fields);
    if (!check_range(log, "start_sec", fields[START_SEC], 0, max_seconds) ||
        !check_range(log, "start_nsec", fields[START_NSEC], 0, DLOG_NS_PER_SECOND - 1) ||
        !check_range(log, "end_sec", fields[END_SEC], 0, max_seconds) ||
        !check_range(log, "end_nsec", fields[END_NSEC], 0, DLOG_NS_PER_SECOND - 1) ||
        !check_range(log, "nprocs", fields[NPROCS], 1, DLOG_MAX_RANKS))
        return false;
    struct dlog_job *job = &log->job;
    job->uid = fields[UID];
    job->start_ns = fields[START_SEC] * DLOG_NS_PER_SECOND + fields[START_NSEC];
    job->end_ns = fields[END_SEC] * DLOG_NS_PER_SECOND + fields[END_NSEC];
    job->nprocs = fields[NPROCS];
    job->jobid = fields[JOBID];
    return true;
}

/* Splits `text` in place. A line without "=" is ignored. */
static void split_metadata(struct dlog_job_info *info, struct dlog_pair *pairs, char *text)
{
    info->metadata = pairs;
    for (char *value; (value = strsep(&text, "\n"));) {
        const char *key = strsep(&value, "=");
        if (value)
            pairs[info->metadata_count++] = (struct dlog_pair){key, value};
    }
}

/* Splits `text` in place into the command and the mounts, and sorts the mounts by decreasing path length. The
 * lines are scanned backwards: the first that is not "TYPE\tPATH" is part of a command-line argument. */
static void split_command_and_mounts(struct dlog_job_info *info, struct dlog_mount *mounts, char *text)
{
    info->command = text;
    info->mounts = mounts;
    for (char *newline; (newline = strrchr(text, '\n'));) {
        char *type = newline + 1, *separator = type + strcspn(type, " \t");
        if (*type && (*separator != '\t' || separator == type))
            break;
        *newline = '\0';
        if (!*type)
            continue;
        *separator = '\0';
        struct dlog_mount mount = {separator + 1, type, strlen(separator + 1)};
        size_t index = info->mount_count++;
        for (; index && mounts[index - 1].path_length <= mount.path_length; index--)
            mounts[index] = mounts[index - 1];
        mounts[index] = mount;
    }
}

/* `text` is the rest of the region: the metadata, the command and the mounts. The view points into a copy of
 * it, because its strings need terminators, and an old format's command can exceed `job.command`. */
static bool decode_text(struct dlog_reader *log, const char *text, size_t size)
{
    struct dlog_job *job = &log->job;
    struct dlog_job_info *info = &log->job_info;
    size_t line_count = 1;
    for (const char *line = text; (line = memchr(line, '\n', text + size - line)); line++)
        line_count++;
    struct dlog_mount *mounts = log->job_info_memory =
        malloc(line_count * (sizeof(struct dlog_mount) + sizeof(struct dlog_pair)) + size + 1);
    if (!mounts)
        return false;
    struct dlog_pair *pairs = (struct dlog_pair *)(mounts + line_count);
    char *text_copy = memcpy(pairs + line_count, text, size);
    text_copy[DLOG_METADATA_SIZE - 1] = text_copy[size] = '\0';
    log->split_metadata = text_copy;
    memcpy(job->metadata, text_copy, sizeof job->metadata);
    split_metadata(info, pairs, text_copy);
    split_command_and_mounts(info, mounts, text_copy + DLOG_METADATA_SIZE);
    memcpy(job->command, info->command, strnlen(info->command, sizeof job->command - 1));
    char *end = job->mounts;
    for (const struct dlog_mount *mount = mounts; mount < mounts + info->mount_count; mount++)
        if (end - job->mounts + strlen(mount->type) + mount->path_length + 2 < sizeof job->mounts)
            end = stpcpy(stpcpy(stpcpy(stpcpy(end, "\n"), mount->type), "\t"), mount->path);
    return true;
}

static void set_public_fields(struct dlog_reader *log)
{
    const struct dlog_job *job = &log->job;
    struct dlog_job_info *info = &log->job_info;
    info->uid = job->uid;
    info->jobid = job->jobid;
    info->nprocs = job->nprocs;
    info->start_ns = job->start_ns;
    info->end_ns = job->end_ns;
    /* The run time of an old format includes both its first and its last second. */
    if (job->end_ns >= job->start_ns)
        info->run_seconds =
            (double)(job->end_ns - job->start_ns) / DLOG_NS_PER_SECOND + dlog_reader_has_old_format(log);
}

bool dlog_reader_read_job(struct dlog_reader *log)
{
    struct dlog_stream *stream = &log->stream;
    for (int region = 0; region < DLOG_SLOTS; region++)
        if (dlog_region_has_records(region) && log->regions[region].info.partial)
            log->job.partial |= 1ULL << region;
    dlog_reader_begin_region(log, stream, DLOG_JOB_REGION);
    dlog_stream_fill(stream, DLOG_JOB_REGION_SIZE + 1);
    if (*stream->error)
        dlog_reader_set_region_error(log, DLOG_JOB_REGION, "%s", stream->error);
    size_t size = dlog_stream_get_unread_size(stream);
    size_t fields_size = (dlog_reader_has_old_format(log) ? OLD_FIELD_COUNT : FIELD_COUNT) * sizeof(int64_t);
    log->job_info.command = "";
    log->job_info.lost = !check_range(log, "content size", (int64_t)size,
                                      (int64_t)fields_size + DLOG_METADATA_SIZE, DLOG_JOB_REGION_SIZE) ||
                         !stream->window || !decode_fields(log, stream->window);
    if (log->job_info.lost)
        return true;
    set_public_fields(log);
    if (decode_text(log, stream->window + fields_size, size - fields_size))
        return true;
    dlog_reader_append_error(log, "job region: out of memory for %zu bytes of text", size - fields_size);
    return false;
}

const struct dlog_job *dlog_reader_get_stored_job(const struct dlog_reader *log)
{
    return &log->job;
}

const struct dlog_job_info *dlog_reader_job(const struct dlog_reader *log)
{
    return &log->job_info;
}

const char *dlog_reader_metadata(const struct dlog_reader *log, const char *key)
{
    const char *value = dlog_job_find_metadata(&log->job, key);
    return value ? log->split_metadata + (value - log->job.metadata) : NULL;
}

const struct dlog_mount *dlog_reader_mount(const struct dlog_reader *log, const char *path)
{
    size_t length = strlen(path);
    /* Neither an empty `path` nor an empty mount path stands for the root directory. */
    for (size_t i = 0; length && i < log->job_info.mount_count; i++) {
        const struct dlog_mount *mount = &log->job_info.mounts[i];
        if (mount->path_length && dlog_is_path_in_directory(path, length, mount->path, mount->path_length))
            return mount;
    }
    return NULL;
}
