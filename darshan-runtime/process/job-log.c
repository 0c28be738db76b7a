#include "darshan-runtime/process/job-log.h"
#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/local-time.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/config/environment.h"
#include "darshan-log/config/log-path.h"
#include "darshan-log/state-file/space.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/process/warning.h"

#include <errno.h>

void drt_compute_local_start_time(void)
{
    dlog_get_local_time(drt_job.start_ns / DLOG_NS_PER_SECOND, dlog_getenv("TZ"), dlog_getenv("TZDIR"),
                        &drt_job.local_start_time);
}

static bool choose_log_path(void)
{
    struct drt_job *job = &drt_job;
    job->identity.job_token = job->identity.job_token ?: dlog_generate_random_id();
    /* A forked child adds its pid to DARSHAN_LOGFILE, so the parent gets the exact name even if it exits
     * last. */
    if (drt_settings.log_file && job->identity.fork_parent && job->identity.nprocs == 0)
        return dlog_make_numbered_path(job->log_path, drt_settings.log_file, job->pid);
    struct dlog_log_name name = {program_invocation_name, job->identity.jobid, job->pid,
                                 job->identity.job_token, job->local_start_time};
    return dlog_choose_log_path(job->log_path, &drt_settings, &name, NULL);
}

/* A process prints only one warning, and an invalid setting can be the reason why there is no log path. */
static void report_settings(bool has_log_path)
{
    char text[800];
    bool has_error = dlog_format_setup_warning(text, sizeof text, &drt_settings, drt_job.log_path, 0);
    if (!has_log_path)
        drt_print_warning(
            "%s%sno log will be written: set DARSHAN_LOGPATH or DARSHAN_LOGFILE, or use `darshan run`",
            has_error ? text : "", has_error ? "; " : "");
    else if (has_error)
        drt_print_warning("%s", text);
    if (drt_settings.dump)
        dlog_settings_dump(&drt_settings);
}

bool drt_choose_log_path(bool may_warn)
{
    static bool has_reported;
    bool has_log_path = choose_log_path();
    if (may_warn && !has_reported) {
        has_reported = true;
        report_settings(has_log_path);
    }
    return has_log_path;
}

bool drt_save_in_log_directory(struct dlog_state_file_view view)
{
    char directory[PATH_MAX];
    struct dlog_io_worker worker;
    struct dlog_space_user user = {&worker, directory, view.header, view.header->trace.regions, true};
    dlog_get_parent_directory(directory, drt_job.log_path);
    dlog_io_worker_start(&worker, directory);
    bool is_saved = dlog_save_as_copy(&user, view);
    if (!is_saved && errno == ENOENT) {
        dlog_create_dated_directories(&worker, drt_job.log_path);
        is_saved = dlog_save_as_copy(&user, view);
    }
    is_saved = is_saved || dlog_save_as_summary(&user, view);
    dlog_io_worker_stop(&worker);
    return is_saved;
}
