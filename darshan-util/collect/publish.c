#include "darshan-util/collect/publish.h"

#include "darshan-log/base/atomic-file.h"
#include "darshan-log/build/builder.h"
#include "darshan-log/build/writer.h"
#include "darshan-log/config/identity.h"
#include "darshan-log/config/log-path.h"
#include "darshan-log/format/job.h"
#include "darshan-log/format/metadata-keys.h"
#include "darshan-log/state-file/disk-layout.h"
#include "darshan-util/collect/compose.h"
#include "darshan-util/collect/log-identity.h"
#include "darshan-util/collect/queue.h"
#include "darshan-util/collect/scan.h"
#include "darshan-util/transform/compressor.h"
#include "darshan-util/transform/load-log.h"
#include "darshan-util/transform/rewrite.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The functions in this file return 0, an errno value, or one of these codes. */
enum {
    TRY_NEXT_PATH = -1, /* the file at the path belongs to another job, or cannot be updated */
    RETRY_PATH = -2,    /* another collector has just created a file at the path */
};

/* Every rank of a finalized MPI job leaves a state file for the time after MPI_Finalize, and may have its own
 * supervisor. Such files are dropped if they have no records and no failure; otherwise every host would
 * rewrite the log of every job. */
static bool is_group_redundant(struct collect_group group, struct collect_log_identity log)
{
    if (!log.world_token || log.has_missing_ranks)
        return false;
    for (size_t i = 0; i < group.file_count; i++) {
        const struct dlog_state_file *header = &group.files[i].header;
        int64_t reason = header->process[PROCESS_ENDING].i;
        bool succeeded =
            (reason == DLOG_EXITED || reason == DLOG_EXECUTED) && !header->process[PROCESS_STATUS].i;
        if (group.files[i].has_records || (header->is_supervisor && header->identity.rank <= 0) || !succeeded)
            return false;
    }
    return true;
}

/* Records are reduced to shared records only when all ranks of an MPI job are present. */
static bool should_reduce_records(const struct collect_options *options, const struct dlog_job *job)
{
    return !options->no_reduction && dlog_job_is_mpi(job) &&
           !dlog_job_find_metadata(job, DLOG_MISSING_RANKS_KEY);
}

/* Writes the records of `builder`, together with those of `base_log` unless that is NULL. */
static int write_log(const char *path, enum dlog_if_exists if_exists, struct dlog_builder *builder,
                     struct dlog_reader *base_log, bool reduce_shared)
{
    struct dlog_writer writer;
    struct dlog_compressor *compressor = dlog_compressor_create();
    if (!compressor)
        return ENOMEM;
    dlog_writer_open_private(&writer, path);
    writer.compressor = compressor;
    if (base_log) {
        dlog_rewrite_log(base_log, builder, reduce_shared, &writer);
    } else {
        if (reduce_shared)
            dlog_builder_reduce_shared_records(builder);
        dlog_builder_write_log(builder, &writer);
    }
    int error = dlog_writer_publish(&writer, if_exists);
    dlog_compressor_destroy(compressor);
    return error;
}

static int create_log(const struct collect_options *options, const char *path, struct collect_group group)
{
    struct dlog_builder builder = {0};
    ssize_t added_count = collect_compose_log(&builder, group, NULL);
    int error = added_count < 0 ? (int)-added_count : ENOENT;
    if (added_count > 0)
        error = write_log(path, DLOG_IF_EXISTS_FAIL, &builder, NULL,
                          should_reduce_records(options, &builder.job));
    dlog_builder_free(&builder);
    return error == EEXIST || (error && access(path, F_OK) == 0) ? RETRY_PATH : error;
}

/* Returns NULL if the log is corrupt, or is not in the format that this release writes. */
static struct dlog_reader *open_rewritable_log(const char *path)
{
    char error[DLOG_ERROR_SIZE];
    struct dlog_reader *log = dlog_reader_open(path, error);
    if (log && dlog_can_rewrite_log(log))
        return log;
    dlog_reader_close(log);
    return NULL;
}

static int add_group_to_log(const struct collect_options *options, const char *path,
                            struct collect_group group)
{
    struct dlog_reader *log = open_rewritable_log(path);
    if (!log)
        return TRY_NEXT_PATH;
    struct dlog_builder builder = {0};
    ssize_t added_count = collect_compose_log(&builder, group, log);
    int error = 0;
    if (added_count < 0)
        error = (int)-added_count;
    else if (added_count || group.supervisor_header)
        error = write_log(path, DLOG_IF_EXISTS_REPLACE, &builder, log,
                          should_reduce_records(options, &builder.job));
    dlog_builder_free(&builder);
    dlog_reader_close(log);
    return error;
}

/* Adds `group` and the queued state files of other collectors in one rewrite. Queued files of a different MPI
 * world stay in the queue. */
static int add_batch_to_log(const struct collect_options *options, const char *path,
                            const struct collect_queue *queue, struct collect_group group)
{
    struct collect_options queue_options = {.error_handler = options->error_handler};
    struct collect_scan queued = {&queue_options};
    collect_scan_directory(&queued, queue->directory);
    size_t total_count = group.file_count + queued.file_count;
    struct collect_group batch = {calloc(total_count + 1, sizeof *batch.files), 0, group.supervisor_header};
    uint64_t world_token = collect_read_log_identity(path).world_token;
    for (size_t i = 0; batch.files && i < total_count; i++) {
        struct collect_file file = i < group.file_count ? group.files[i] : queued.files[i - group.file_count];
        world_token = world_token ?: file.header.identity.world_token;
        if (!file.header.identity.world_token || file.header.identity.world_token == world_token)
            batch.files[batch.file_count++] = file;
    }
    int error = batch.files ? add_group_to_log(options, path, batch) : ENOMEM;
    for (size_t i = group.file_count; !error && i < batch.file_count; i++)
        unlink(batch.files[i].path);
    free(batch.files);
    collect_free_scan(&queued);
    return error;
}

static bool is_same_job(struct collect_log_identity log, const struct dlog_job_identity *identity)
{
    if (log.world_token && identity->world_token)
        return log.world_token == identity->world_token;
    return log.job_token && log.job_token == identity->job_token;
}

/* Returns TRY_NEXT_PATH if the file system has no locks, as on some Lustre mounts, because a rewrite could
 * then lose another host's update. Also returns it if a different MPI world was added to the log during the
 * wait. */
static int update_log(const struct collect_options *options, const char *path, struct collect_group group,
                      const struct dlog_job_identity *identity)
{
    struct collect_queue queue;
    enum collect_lock_result result = collect_acquire_log_lock(&queue, path, group);
    int error = result == COLLECT_LOCK_FAILED ? errno : result == COLLECT_LOCK_NOT_NEEDED ? 0 : TRY_NEXT_PATH;
    if (result == COLLECT_LOCK_ACQUIRED && is_same_job(collect_read_log_identity(path), identity))
        error = add_batch_to_log(options, path, &queue, group);
    collect_release_log_lock(&queue, group);
    return error;
}

static int publish_at_path(const struct collect_options *options, const char *path,
                           struct collect_group group)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT ? create_log(options, path, group) : errno;
    const struct dlog_job_identity *identity = &group.files[0].header.identity;
    struct collect_log_identity log = collect_read_log_identity(path);
    if (!is_same_job(log, identity))
        return TRY_NEXT_PATH;
    return is_group_redundant(group, log) ? 0 : update_log(options, path, group, identity);
}

static int publish_at_numbered_path(const struct collect_options *options, struct collect_group group,
                                    const char *planned_path, char log_path[PATH_MAX])
{
    int error = RETRY_PATH;
    for (unsigned number = 1; error < 0; number += error == TRY_NEXT_PATH)
        error = dlog_make_numbered_path(log_path, planned_path, number)
                    ? publish_at_path(options, log_path, group)
                    : errno;
    return error;
}

/* For ranks that have each chosen their own log name, which ends in `suffix`. The job's log is searched by
 * that suffix, and is created under a lock, because two hosts would create it with different names. */
static int publish_by_suffix(const struct collect_options *options, struct collect_group group,
                             const char *suffix, char log_path[PATH_MAX])
{
    char path[PATH_MAX], lock_name[PATH_MAX + NAME_MAX];
    const struct collect_file *first = group.files;
    uint64_t world_token = first->header.identity.world_token;
    if (collect_find_log_by_suffix(path, first->log_path, suffix, world_token))
        return publish_at_numbered_path(options, group, path, log_path);
    struct collect_queue queue;
    dlog_get_parent_directory(path, first->log_path);
    snprintf(lock_name, sizeof lock_name, "%s/%s", path, suffix);
    collect_acquire_log_lock(&queue, lock_name, (struct collect_group){0});
    bool exists = collect_find_log_by_suffix(path, first->log_path, suffix, world_token);
    int error = exists ? 0 : publish_at_numbered_path(options, group, first->log_path, log_path);
    collect_release_log_lock(&queue, (struct collect_group){0});
    return exists ? publish_at_numbered_path(options, group, path, log_path) : error;
}

int collect_publish_group(const struct collect_options *options, struct collect_group group,
                          char log_path[PATH_MAX])
{
    const char *planned_path = group.files[0].log_path;
    const char *suffix = collect_get_launch_suffix(planned_path, &group.files[0].header.identity);
    int error = dlog_prepare_log_directory(planned_path);
    return error    ? error
           : suffix ? publish_by_suffix(options, group, suffix, log_path)
                    : publish_at_numbered_path(options, group, planned_path, log_path);
}

void collect_add_termination(const struct collect_options *options, const char *log_path,
                             const struct dlog_state_file *supervisor_header)
{
    struct collect_options update_options = {.no_reduction = true, .error_handler = options->error_handler};
    struct collect_group group = {.supervisor_header = supervisor_header};
    if (!collect_read_log_identity(log_path).has_termination)
        update_log(&update_options, log_path, group, &supervisor_header->identity);
}

/* The copy belongs to the job `job_token`. It has no termination, because that job is still running. */
static int copy_log(const char *source_path, const char *target_path, uint64_t job_token)
{
    struct dlog_reader *log = open_rewritable_log(source_path);
    if (!log)
        return EIO;
    struct dlog_builder builder = {0};
    dlog_load_job(&builder.job, log);
    dlog_job_set_token(&builder.job, DLOG_JOB_TOKEN_KEY, job_token);
    dlog_job_remove_metadata(&builder.job, DLOG_TERMINATION_KEY);
    int error = write_log(target_path, DLOG_IF_EXISTS_FAIL, &builder, log, false);
    dlog_builder_free(&builder);
    dlog_reader_close(log);
    return error;
}

/* Each rank may have its own supervisor, so several processes can copy the same log concurrently. The search
 * for a free path stops at an existing copy with the same world token. */
void collect_copy_mpi_log(const char *log_path, const struct collect_outer_job *outer_job)
{
    char copy_path[PATH_MAX];
    struct stat status;
    uint64_t world_token = collect_read_log_identity(log_path).world_token;
    for (unsigned number = 1; world_token && dlog_make_numbered_path(copy_path, outer_job->log_path, number);
         number++) {
        if (lstat(copy_path, &status) != 0 &&
            copy_log(log_path, copy_path, outer_job->identity.job_token) != EEXIST)
            return;
        if (collect_read_log_identity(copy_path).world_token == world_token)
            return;
    }
}
