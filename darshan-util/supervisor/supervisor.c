#include "darshan-util/supervisor/supervisor.h"

#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/resource-usage.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/config/environment.h"
#include "darshan-log/config/identity.h"
#include "darshan-log/config/log-path.h"
#include "darshan-log/config/scheduler.h"
#include "darshan-log/config/secrets.h"
#include "darshan-log/config/settings.h"
#include "darshan-log/state-file/copy.h"
#include "darshan-log/state-file/directory.h"
#include "darshan-log/state-file/disk-layout.h"
#include "darshan-log/state-file/initialize.h"
#include "darshan-log/state-file/lock.h"
#include "darshan-log/state-file/read.h"
#include "darshan-util/supervisor/helper.h"
#include "darshan-util/supervisor/log-plan.h"
#include "darshan-util/supervisor/processes.h"

#include <argz.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* The log directory gets the short timeout before the command starts, and also afterwards if that one has
 * expired. */
enum { SHORT_TIMEOUT_MS = 3000, TIMEOUT_MS = 8000 };

static const char *describe_helper_error(int error)
{
    return error == ETIMEDOUT   ? "the file system does not respond"
           : error == ECANCELED ? "the helper process crashed"
                                : strerror(error);
}

static bool probe_settings(void *context, const struct dlog_message_handler *handler)
{
    (void)context, (void)handler;
    dlog_settings_read(&(struct dlog_settings){0});
    return true;
}

/* Loading the library could keep the command from starting under a lower limit. */
static bool check_memory_limits(struct dlog_error *error)
{
    enum { MIN_LIMIT_KIB = 16 << 10 };
    struct rlimit address_limit = {RLIM_INFINITY}, data_limit = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_limit);
    getrlimit(RLIMIT_DATA, &data_limit);
    uint64_t limit_kib = MIN(address_limit.rlim_cur, data_limit.rlim_cur) / 1024;
    return limit_kib >= MIN_LIMIT_KIB ||
           dlog_set_error(error, "ulimit -v or -d is %" PRIu64 " KiB, expected at least %d", limit_kib,
                          MIN_LIMIT_KIB);
}

struct supervisor_job *supervisor_create_job(char **command, struct dlog_error *error)
{
    if (!check_memory_limits(error))
        return NULL;
    /* Only the user's file can be on another file system than this program. */
    if (dlog_getenv("DARSHAN_CONFIG_PATH") &&
        supervisor_run_helper(&(struct supervisor_helper){probe_settings, NULL, NULL, TIMEOUT_MS}) < 0) {
        dlog_set_error(error, "cannot read DARSHAN_CONFIG_PATH: %s", describe_helper_error(errno));
        return NULL;
    }
    struct supervisor_job *job = supervisor_allocate_shared_memory(sizeof *job);
    if (!job) {
        dlog_set_out_of_memory(error, "the job state");
        return NULL;
    }
    job->command = command;
    job->identity.origin_ns = dlog_read_clock_ns(CLOCK_REALTIME);
    dlog_settings_read(&job->settings);
    return job;
}

/* A batch job that the outer command submits inherits DLOG_RUN_VARIABLE too. It has a different job ID, and
 * is not part of the outer job. */
static bool find_outer_job(struct collect_outer_job *outer_job, const struct dlog_settings *settings)
{
    const char *value = dlog_getenv(DLOG_RUN_VARIABLE);
    if (!value || !dlog_parse_run_variable(value, &outer_job->identity, outer_job->log_path) ||
        dlog_find_jobid(settings, outer_job->identity.jobid) != outer_job->identity.jobid)
        return false;
    if (!dlog_get_state_directory(outer_job->state_directory, settings->state_file_root, true))
        dlog_get_parent_directory(outer_job->state_directory, outer_job->log_path);
    return true;
}

static bool set_output_path(struct supervisor_job *job, bool may_access_files, struct dlog_error *error)
{
    struct stat status;
    errno = ENAMETOOLONG; /* dlog_make_absolute_path sets errno only if getcwd fails. */
    if (!dlog_make_absolute_path(job->output_path, job->output))
        return dlog_set_error(error, "cannot convert %s to an absolute path: %m", job->output);
    /* Without access, the form of the name decides. */
    bool is_directory = may_access_files
                            ? stat(job->output_path, &status) == 0 && S_ISDIR(status.st_mode)
                            : !strchr(basename(job->output_path), '.') || !strcmp(job->output, ".");
    if (is_directory)
        job->settings.flat_log_path = job->output_path;
    job->settings.log_file = is_directory ? NULL : job->output_path;
    return true;
}

static bool choose_log_path(struct supervisor_job *job, bool may_access_files,
                            const struct dlog_message_handler *warning_handler, struct dlog_error *error)
{
    return (!job->output || set_output_path(job, may_access_files, error)) &&
           supervisor_plan_log(job->log_path, &job->identity, &job->settings, job->command, may_access_files,
                               warning_handler, error);
}

static void report_setup_warning(const struct supervisor_job *job, int directory_error,
                                 const struct dlog_message_handler *warning_handler)
{
    char warning[DLOG_COMMAND_SIZE];
    if (dlog_format_setup_warning(warning, sizeof warning, &job->settings, job->log_path, directory_error))
        dlog_report_message(warning_handler, "%s", warning);
}

static bool prepare_log_directory(void *context, const struct dlog_message_handler *warning_handler)
{
    struct supervisor_job *job = context;
    struct dlog_error error;
    if (!choose_log_path(job, true, warning_handler, &error))
        return false;
    report_setup_warning(job, dlog_prepare_log_directory(job->log_path), warning_handler);
    return true;
}

/* If the helper fails, the log gets the first name. It is numbered when it is written, if that name exists.
 */
static bool prepare_log_path(struct supervisor_job *job, const struct dlog_message_handler *warning_handler,
                             struct dlog_error *error)
{
    int result = supervisor_run_helper(
        &(struct supervisor_helper){prepare_log_directory, job, warning_handler, SHORT_TIMEOUT_MS});
    if (result > 0)
        return true;
    job->has_log_directory_timed_out = result < 0 && errno == ETIMEDOUT;
    if (!choose_log_path(job, false, warning_handler, error))
        return false;
    report_setup_warning(job, job->has_log_directory_timed_out ? ETIMEDOUT : 0, warning_handler);
    return true;
}

static bool init_state_file(struct supervisor_job *job, struct dlog_error *error)
{
    struct dlog_state_file *header = &job->state_file.header;
    char command_line[DLOG_COMMAND_SIZE], *arguments;
    size_t arguments_size;
    if (argz_create(job->command, &arguments, &arguments_size) != 0)
        return dlog_set_out_of_memory(error, "the command line");
    dlog_format_masked_command(command_line, sizeof command_line, arguments, arguments_size);
    free(arguments);
    dlog_state_file_init(header, &job->identity, job->identity.origin_ns);
    header->is_supervisor = true;
    header->first_sample_ns = job->identity.origin_ns;
    header->command = dlog_state_file_append_string(header, command_line);
    header->log_path = dlog_state_file_append_string(header, job->log_path);
    return true;
}

static bool write_state_file(const struct supervisor_job *job, const char *directory)
{
    const struct dlog_state_file *header = &job->state_file.header;
    return dlog_state_file_copy((struct dlog_state_file_view){header, header->used}, directory, NULL);
}

/* The lock indicates to `darshan recover` that the job is still running. */
static void lock_state_file(struct supervisor_job *job)
{
    char path[PATH_MAX];
    int fd = dlog_state_file_format_path(path, job->state_directory, &job->state_file.header)
                 ? open(path, O_RDONLY | O_CLOEXEC)
                 : -1;
    if (fd >= 0) {
        job->state_file_lock = dlog_state_file_lock(fd);
        close(fd);
    }
}

static bool prepare_state_directory(void *context, const struct dlog_message_handler *warning_handler)
{
    struct supervisor_job *job = context;
    job->is_nested = find_outer_job(&job->outer_job, &job->settings);
    job->has_state_directory =
        dlog_get_state_directory(job->state_directory, job->settings.state_file_root, true);
    if (!job->has_state_directory)
        dlog_report_message(warning_handler,
                            "cannot create state files in %s: %m; a killed process will lose its counters",
                            job->state_directory);
    return job->has_state_directory && write_state_file(job, job->state_directory);
}

enum supervisor_preparation supervisor_prepare_job(struct supervisor_job *job, const char *output,
                                                   const struct dlog_message_handler *warning_handler,
                                                   struct dlog_error *error)
{
    job->output = output;
    dlog_find_rank(&job->identity);
    dlog_find_allocation(&job->identity.allocation);
    if (job->identity.rank > 0) /* Under a launcher, rank 0 warns for all ranks. */
        warning_handler = NULL;
    if (!prepare_log_path(job, warning_handler, error))
        return output ? SUPERVISOR_INVALID_OUTPUT : SUPERVISOR_CANNOT_PROFILE;
    if (!supervisor_build_environment(&job->environment, &job->identity, job->log_path, error) ||
        !init_state_file(job, error))
        return SUPERVISOR_CANNOT_PROFILE;
    job->has_state_file = supervisor_run_helper(&(struct supervisor_helper){prepare_state_directory, job,
                                                                            warning_handler, TIMEOUT_MS}) > 0;
    if (job->has_state_file)
        lock_state_file(job);
    return SUPERVISOR_PREPARED;
}

static void record_termination(struct supervisor_job *job, int wait_status, const dlog_word *usage_before)
{
    dlog_word *process = job->state_file.header.process;
    job->state_file.header.end_ns = dlog_read_clock_ns(CLOCK_REALTIME);
    dlog_read_resource_usage_since(process, usage_before);
    process[PROCESS_IGNORED_BYTES_READ] = process[PROCESS_KERNEL_BYTES_READ];
    process[PROCESS_IGNORED_BYTES_WRITTEN] = process[PROCESS_KERNEL_BYTES_WRITTEN];
    process[PROCESS_ENDING].i = WIFSIGNALED(wait_status) ? DLOG_SIGNALLED : DLOG_EXITED;
    process[PROCESS_STATUS].i = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

/* Preserves errno. */
static void remove_state_file(const struct supervisor_job *job)
{
    int saved_errno = errno;
    char path[PATH_MAX];
    if (job->has_state_file &&
        dlog_state_file_format_path(path, job->state_directory, &job->state_file.header))
        unlink(path);
    errno = saved_errno;
}

int supervisor_run_job(struct supervisor_job *job, const struct supervisor_signal_state *saved_signals,
                       char **main_argv)
{
    dlog_word usage_before[PROCESS_WORDS];
    dlog_read_resource_usage(usage_before);
    int wait_status = supervisor_run_child(
        &(struct supervisor_child){job->command, job->environment.entries, saved_signals, main_argv});
    if (wait_status < 0)
        remove_state_file(job);
    else
        record_termination(job, wait_status, usage_before);
    return wait_status;
}

/* The new state file replaces the locked one, so another rank's supervisor never collects one without the
 * exit status. Like the job's processes, the supervisor uses the log directory if the state directory is
 * unusable. */
static void save_termination(const struct supervisor_job *job, const char *log_directory,
                             const struct dlog_message_handler *error_handler)
{
    if (job->has_state_directory && write_state_file(job, job->state_directory))
        return;
    if (write_state_file(job, log_directory))
        remove_state_file(job);
    else
        dlog_report_message(error_handler, "cannot save the job's exit status in %s: %m", log_directory);
}

static bool collect_job(void *context, const struct dlog_message_handler *error_handler)
{
    struct supervisor_job *job = context;
    char log_directory[PATH_MAX];
    job->has_state_directory =
        job->has_state_directory ||
        dlog_get_state_directory(job->state_directory, job->settings.state_file_root, false);
    dlog_get_parent_directory(log_directory, job->log_path);
    save_termination(job, log_directory, error_handler);
    const char *directories[] = {log_directory, job->has_state_directory ? job->state_directory : NULL, NULL};
    struct collect_options options = {
        .job_token = job->identity.job_token,
        .no_reduction = job->settings.no_reduction,
        .own_rank = job->identity.nprocs > 1 ? &job->identity.rank : NULL,
        .outer_job = job->is_nested ? &job->outer_job : NULL,
        .error_handler = error_handler,
    };
    bool ok = collect_state_files(&options, directories);
    if (job->has_state_directory)
        dlog_sweep_state_directory(job->state_directory, job->settings.state_file_retention_days);
    return ok;
}

bool supervisor_collect_job(struct supervisor_job *job, const struct dlog_message_handler *error_handler)
{
    int timeout_ms = job->has_log_directory_timed_out ? SHORT_TIMEOUT_MS : TIMEOUT_MS;
    int result = supervisor_run_helper(
        &(struct supervisor_helper){collect_job, job, error_handler, timeout_ms, .may_wait_for_locks = true});
    if (result < 0)
        dlog_report_message(error_handler,
                            "cannot write %s: %s; the state files are kept for `darshan recover --into DIR`",
                            job->log_path, describe_helper_error(errno));
    return result > 0;
}

void supervisor_free_job(struct supervisor_job *job)
{
    if (job->state_file_lock)
        munmap(job->state_file_lock, 1);
    dlog_settings_free(&job->settings);
    supervisor_free_environment(&job->environment);
    munmap(job, sizeof *job);
}
