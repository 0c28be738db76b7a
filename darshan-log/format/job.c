#include "darshan-log/format/job.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/rank-range.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/base/wrapping-add.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_SIZE = 24 };

static const char *skip_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return end + (*end != '\0');
}

static const char *find_line(const char *metadata, const char *key)
{
    size_t key_length = strlen(key);
    for (const char *line = metadata; *line; line = skip_line(line))
        if (!strncmp(line, key, key_length) && line[key_length] == '=')
            return line;
    return NULL;
}

const char *dlog_job_find_metadata(const struct dlog_job *job, const char *key)
{
    const char *line = find_line(job->metadata, key);
    return line ? line + strlen(key) + 1 : NULL;
}

bool dlog_job_get_metadata(const struct dlog_job *job, const char *key, char *value, size_t size)
{
    const char *stored = dlog_job_find_metadata(job, key);
    if (stored)
        snprintf(value, size, "%.*s", (int)strcspn(stored, "\n"), stored);
    return stored != NULL;
}

int64_t dlog_job_get_count(const struct dlog_job *job, const char *key)
{
    char text[NUMBER_SIZE];
    return dlog_job_get_metadata(job, key, text, sizeof text) ? (int64_t)strtoull(text, NULL, 10) : 0;
}

void dlog_job_remove_metadata(struct dlog_job *job, const char *key)
{
    char *line = (char *)find_line(job->metadata, key);
    if (line)
        memmove(line, skip_line(line), strlen(skip_line(line)) + 1);
}

bool dlog_job_set_metadata(struct dlog_job *job, const char *key, const char *value)
{
    char escaped[DLOG_METADATA_SIZE];
    const char *old_line = find_line(job->metadata, key);
    size_t kept_length = strlen(job->metadata) - (old_line ? skip_line(old_line) - old_line : 0);
    size_t line_length =
        strlen(key) + dlog_copy_as_valid_utf8(escaped, sizeof escaped, value, strlen(value), "\n") + 2;
    if (kept_length + line_length >= sizeof job->metadata)
        return false;
    dlog_job_remove_metadata(job, key);
    stpcpy(stpcpy(stpcpy(stpcpy(job->metadata + kept_length, key), "="), escaped), "\n");
    return true;
}

void dlog_job_set_token(struct dlog_job *job, const char *key, uint64_t token)
{
    char text[NUMBER_SIZE];
    if (!token)
        return;
    snprintf(text, sizeof text, "%016" PRIx64, token);
    dlog_job_set_metadata(job, key, text);
}

void dlog_job_add_count(struct dlog_job *job, const char *key, int64_t count)
{
    char text[NUMBER_SIZE];
    int64_t sum = dlog_add_with_wraparound(dlog_job_get_count(job, key), count);
    if (!sum)
        return;
    snprintf(text, sizeof text, "%" PRId64, sum);
    dlog_job_set_metadata(job, key, text);
}

bool dlog_job_is_mpi(const struct dlog_job *job)
{
    return dlog_job_find_metadata(job, DLOG_WORLD_TOKEN_KEY) != NULL;
}

void dlog_job_set_missing_ranks(struct dlog_job *job, const bool *present)
{
    enum { TRUNCATION_LENGTH = 100 };
    char list[TRUNCATION_LENGTH + 64] = "";
    int64_t missing_count = 0;
    int length = 0;
    for (int64_t first = 0, end; first < job->nprocs; first = end + 1) {
        for (end = first; end < job->nprocs && !present[end];)
            end++;
        missing_count += end - first;
        if (end > first && length >= TRUNCATION_LENGTH)
            snprintf(list + length, sizeof list - length, ",...");
        else if (end > first)
            length += snprintf(list + length, sizeof list - length,
                               end - first > 1 ? "%s%" PRId64 "-%" PRId64 : "%s%" PRId64, length ? "," : "",
                               first, end - 1);
    }
    dlog_job_remove_metadata(job, DLOG_MISSING_RANKS_KEY);
    dlog_job_remove_metadata(job, DLOG_MISSING_COUNT_KEY);
    if (missing_count && dlog_job_set_metadata(job, DLOG_MISSING_RANKS_KEY, list))
        dlog_job_add_count(job, DLOG_MISSING_COUNT_KEY, missing_count);
}

bool dlog_rank_list_contains(const char *list, int64_t rank)
{
    while (*list >= '0' && *list <= '9') {
        struct dlog_rank_interval range;
        list = dlog_parse_rank_range(list, "-", &range);
        list += *list == ',';
        if (range.first <= rank && rank <= range.last)
            return true;
    }
    return !strcmp(list, DLOG_ALL_RANKS);
}

/* `line` starts with its newline. */
static void append_mount_line(struct dlog_job *job, const char *line, size_t line_length)
{
    size_t table_length = strlen(job->mounts);
    const char *end = job->mounts + table_length;
    if (table_length + line_length >= sizeof job->mounts)
        return;
    for (const char *match = job->mounts; (match = memmem(match, end - match, line, line_length));) {
        match += line_length;
        if (!*match || *match == '\n')
            return;
    }
    *(char *)mempcpy(job->mounts + table_length, line, line_length) = '\0';
}

void dlog_job_append_mount(struct dlog_job *job, const char *type, const char *path)
{
    char line[sizeof job->mounts];
    append_mount_line(job, line, snprintf(line, sizeof line, "\n%s\t%s", type, path));
}

/* A host can have hundreds of mounts of these types (home directories, container images). They are listed
 * last, so that they do not displace the other file systems from the table. */
static bool is_low_priority_type(const char *type)
{
    return !strncmp(type, "nfs", 3) || !strcmp(type, "squashfs") || !strcmp(type, "tmpfs");
}

void dlog_job_set_mounts(const struct dlog_mounts *mounts, struct dlog_job *job)
{
    enum { MAX_LISTED_MOUNTS = 64, MAX_LINE_LENGTH = 255 };
    const struct dlog_file_system *list = (const struct dlog_file_system *)mounts->list.data;
    size_t table_length = 0, listed_count = 0;
    for (int low_priority = 0; low_priority < 2; low_priority++) {
        for (size_t i = 0; i < mounts->list.size / sizeof *list && listed_count < MAX_LISTED_MOUNTS; i++) {
            const struct dlog_file_system *mount = &list[i];
            char path[MAX_LINE_LENGTH + 1], line[MAX_LINE_LENGTH + 1];
            if (is_low_priority_type(mount->type) != low_priority ||
                dlog_find_mount(mounts, mount->path, mount->path_length) != mount)
                continue;
            /* Upstream Darshan's readers end a path at whitespace, and would then match the wrong files. */
            dlog_copy_as_valid_utf8(path, sizeof path, mount->path, mount->path_length, " \t\n");
            size_t line_length = snprintf(line, sizeof line, "\n%s\t%s", mount->type, path);
            if (line_length < sizeof line && table_length + line_length < sizeof job->mounts) {
                memcpy(job->mounts + table_length, line, line_length + 1);
                table_length += line_length;
                listed_count++;
            }
        }
    }
    if (!listed_count) /* Upstream Darshan's readers need one mount line to find the end of the command. */
        snprintf(job->mounts, sizeof job->mounts, "\nunknown\t/");
}

static int get_termination_severity(const char *termination)
{
    enum { SUCCESS, UNFINISHED, FAILURE, MPI_ABORT };
    return !strcmp(termination, "exit 0")              ? SUCCESS
           : !strcmp(termination, DLOG_UNFINISHED)     ? UNFINISHED
           : strncmp(termination, "MPI_Abort", 9) != 0 ? FAILURE
                                                       : MPI_ABORT;
}

void dlog_job_merge_metadata(struct dlog_job *job, const char *key, const char *value)
{
    char old_value[NUMBER_SIZE];
    enum dlog_metadata_merge_rule rule = dlog_find_metadata_key(key)->merge_rule;
    if (!dlog_job_get_metadata(job, key, old_value, sizeof old_value) ||
        (rule == DLOG_METADATA_KEEP_MOST_SEVERE &&
         get_termination_severity(value) > get_termination_severity(old_value)))
        dlog_job_set_metadata(job, key, value);
    else if (rule == DLOG_METADATA_ADD)
        dlog_job_add_count(job, key, (int64_t)strtoull(value, NULL, 10));
}

static bool has_times(const struct dlog_job *job)
{
    return job->start_ns || job->end_ns;
}

void dlog_job_merge(struct dlog_job *target, const struct dlog_job *source)
{
    if (!has_times(target)) {
        target->uid = source->uid;
        target->jobid = source->jobid;
        target->start_ns = source->start_ns;
        memcpy(target->command, source->command, strlen(source->command) + 1);
    } else if (has_times(source)) {
        target->start_ns = MIN(target->start_ns, source->start_ns);
    }
    target->end_ns = MAX(target->end_ns, source->end_ns);
    target->nprocs = MAX(target->nprocs, source->nprocs);
    target->partial |= source->partial;

    char lines[sizeof source->metadata];
    memcpy(lines, source->metadata, sizeof lines);
    for (char *remaining = lines, *value; (value = strsep(&remaining, "\n"));) {
        const char *key = strsep(&value, "=");
        if (value)
            dlog_job_merge_metadata(target, key, value);
    }
    for (const char *line = source->mounts, *end; *line; line = end) {
        end = strchrnul(line + 1, '\n');
        append_mount_line(target, line, end - line);
    }
}

void dlog_job_anonymize_metadata(struct dlog_job *job)
{
    const struct dlog_job original = *job;
    char value[DLOG_METADATA_SIZE];
    memset(job->metadata, 0, sizeof job->metadata);
    for (const struct dlog_metadata_key *key = dlog_metadata_keys; *key->name; key++) {
        if (!dlog_job_get_metadata(&original, key->name, value, sizeof value))
            continue;
        if (key->anonymize_rule == DLOG_ANONYMIZE_SET_TO_ZERO)
            dlog_job_set_metadata(job, key->name, "0");
        else if (key->anonymize_rule == DLOG_ANONYMIZE_KEEP ||
                 (key->anonymize_rule == DLOG_ANONYMIZE_KEEP_IF_NUMERIC &&
                  !value[strspn(value, "0123456789")]))
            dlog_job_set_metadata(job, key->name, value);
    }
}

size_t dlog_job_encode(const struct dlog_job *job, char region[DLOG_JOB_REGION_SIZE])
{
    struct dlog_job_record record = {
        .uid = job->uid,
        .start_sec = job->start_ns / DLOG_NS_PER_SECOND,
        .start_nsec = job->start_ns % DLOG_NS_PER_SECOND,
        .end_sec = job->end_ns / DLOG_NS_PER_SECOND,
        .end_nsec = job->end_ns % DLOG_NS_PER_SECOND,
        .nprocs = job->nprocs,
        .jobid = job->jobid,
    };
    memcpy(record.metadata, job->metadata, strnlen(job->metadata, sizeof record.metadata - 1));
    char *text = mempcpy(region, &record, sizeof record);
    size_t length =
        dlog_copy_as_valid_utf8(text, DLOG_JOB_TEXT_SIZE, job->command, strlen(job->command), "\n");
    for (const char *mount = job->mounts; *mount;) {
        const char *next = strchrnul(mount + 1, '\n');
        if (length + (next - mount) < DLOG_JOB_TEXT_SIZE)
            length = (char *)mempcpy(text + length, mount, next - mount) - text;
        mount = next;
    }
    text[length] = '\0';
    return sizeof record + length + 1;
}
