#include "darshan-util/collect/collect.h"

#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/state-file/disk-layout.h"
#include "darshan-log/state-file/parts.h"
#include "darshan-util/collect/group.h"
#include "darshan-util/collect/log-identity.h"
#include "darshan-util/collect/mapping.h"
#include "darshan-util/collect/publish.h"
#include "darshan-util/collect/scan.h"

#include <errno.h>
#include <string.h>

/* All members of a part belong to one group, so the part is removed with its first member. */
static void remove_state_file(const struct collect_file *file)
{
    char parts_directory[PATH_MAX];
    if (file->is_live)
        dlog_remove_collected_state_file(file->path);
    else if (!file->member_offset)
        unlink(file->path);
    if (file->member_size && !file->member_offset) {
        dlog_get_parent_directory(parts_directory, file->path);
        dlog_remove_parts_directory(NULL, parts_directory);
    }
}

static bool write_group(const struct collect_options *options, struct collect_group group)
{
    char log_path[PATH_MAX];
    const struct collect_file *first = group.files;
    int error = collect_publish_group(options, group, log_path);
    if (error) {
        /* If the state file no longer exists, a concurrent collector has added it to a log. */
        if (access(first->path, F_OK) != 0 && errno == ENOENT)
            return true;
        dlog_report_message(options->error_handler,
                            "cannot write %s: %s; the state files are kept for `darshan recover --into DIR`",
                            first->log_path, strerror(error));
        return false;
    }
    for (size_t i = 0; i < group.file_count; i++)
        remove_state_file(&group.files[i]);
    if (options->on_log_written)
        options->on_log_written(log_path, options->context);
    return true;
}

/* A killed process records no termination, but the supervisor has the wait status of its direct child.
 * `supervisor` may be NULL. */
static void infer_termination(struct collect_file *file, const struct dlog_state_file *supervisor)
{
    dlog_word *process = file->header.process;
    if (process[PROCESS_ENDING].i != DLOG_VANISHED)
        return;
    if (file->is_live) {
        process[PROCESS_ENDING].i = DLOG_RUNNING;
    } else if (supervisor && process[PROCESS_PARENT_PID].i == supervisor->process[PROCESS_PID].i) {
        process[PROCESS_ENDING] = supervisor->process[PROCESS_ENDING];
        process[PROCESS_STATUS] = supervisor->process[PROCESS_STATUS];
        file->header.end_ns = supervisor->end_ns;
    }
}

static void copy_to_outer_job(const struct collect_file *file, const struct collect_outer_job *outer_job)
{
    struct dlog_job_identity identity = file->header.identity;
    identity.job_token = outer_job->identity.job_token;
    identity.origin_ns = outer_job->identity.origin_ns;
    identity.jobid = outer_job->identity.jobid;
    collect_copy_state_file(file, &identity, outer_job->log_path, outer_job->state_directory);
}

/* Completes all logs of the supervisor's job, including those that MPI_Finalize wrote. */
static void finalize_job_logs(const struct collect_options *options, const struct collect_file *supervisor)
{
    char path[PATH_MAX];
    uint64_t job_token = supervisor->header.identity.job_token;
    for (unsigned number = 0; collect_find_next_job_log(path, supervisor->log_path, job_token, &number);) {
        collect_add_termination(options, path, &supervisor->header);
        if (options->outer_job)
            collect_copy_mpi_log(path, options->outer_job);
    }
}

static bool has_live_process(struct collect_group job)
{
    for (size_t i = 0; i < job.file_count; i++)
        if (job.files[i].is_live)
            return true;
    return false;
}

static bool report_out_of_memory(const struct collect_options *options, size_t file_count)
{
    dlog_report_message(options->error_handler,
                        "out of memory for a list of %zu state files; the files are not removed", file_count);
    return false;
}

/* Each MPI world gets its own log. The non-MPI processes are added to the first of those logs. */
static bool write_job(const struct collect_options *options, struct collect_group job)
{
    if (!options->job_token && has_live_process(job))
        return true;
    /* The supervisor's entry is copied, because collect_take_group reorders the files. */
    const struct collect_file *entry = collect_find_supervisor(job);
    bool has_supervisor = entry != NULL;
    struct collect_file supervisor = entry ? *entry : (struct collect_file){0};
    for (size_t i = 0; i < job.file_count; i++) {
        infer_termination(&job.files[i], has_supervisor ? &supervisor.header : NULL);
        if (options->outer_job && !job.files[i].header.is_supervisor)
            copy_to_outer_job(&job.files[i], options->outer_job);
    }
    bool ok = true;
    while (job.file_count) {
        struct collect_group group;
        if (!collect_take_group(&job, &group))
            return report_out_of_memory(options, job.file_count);
        ok &= write_group(options, group);
    }
    if (has_supervisor && supervisor.header.identity.rank <= 0)
        finalize_job_logs(options, &supervisor);
    return ok;
}

static bool write_jobs(const struct collect_options *options, struct collect_file *files, size_t file_count)
{
    if (!file_count)
        return true;
    bool ok = true;
    collect_sort_files(files, file_count);
    for (size_t first = 0, end = 0; first < file_count; first = end) {
        while (end < file_count &&
               files[end].header.identity.job_token == files[first].header.identity.job_token)
            end++;
        ok &= write_job(options, (struct collect_group){files + first, end - first});
    }
    return ok;
}

bool collect_state_files(const struct collect_options *options, const char *const *directories)
{
    struct collect_scan scan = {options};
    for (; *directories; directories++)
        collect_scan_directory(&scan, *directories);
    /* Nothing is written from an incomplete list, in which a running job could appear to have terminated. */
    bool ok = scan.out_of_memory ? report_out_of_memory(options, scan.file_count + 1)
                                 : write_jobs(options, scan.files, scan.file_count);
    collect_free_scan(&scan);
    return ok && !scan.has_invalid_file;
}
