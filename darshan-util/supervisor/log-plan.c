#include "darshan-util/supervisor/log-plan.h"

#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/config/identity.h"
#include "darshan-log/config/log-path.h"
#include "darshan-log/config/scheduler.h"
#include "darshan-log/config/settings.h"
#include "darshan-util/collect/log-identity.h"

#include <stdlib.h>
#include <string.h>

/* Under a launcher, the supervisors of all ranks must compute the same token without communicating.
 * `job_name` is the log's path or the program. */
static uint64_t compute_launch_token(int64_t nprocs, const char *job_name)
{
    static const char *const variables[] = {
        "PMIX_NAMESPACE",      "OMPI_MCA_orte_precondition_transports",
        "SLURM_JOB_ID",        "SLURM_STEP_ID",
        "FLUX_JOB_ID",         "PBS_JOBID",
        "LSB_JOBID",           "PALS_APID",
        "TORCHELASTIC_RUN_ID", "MASTER_ADDR",
        "MASTER_PORT",
    };
    uint64_t token = dlog_add_to_token(nprocs, job_name);
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(variables); i++)
        token = dlog_add_to_token(token, getenv(variables[i]));
    return token;
}

/* Tests for a launcher option whose value is an auxiliary program, such as a replacement for ssh. */
static bool is_auxiliary_program_option(const char *option)
{
    static const char *const substrings[] = {"agent", "-exec", "prolog", "epilog"};
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(substrings); i++)
        if (strstr(option, substrings[i]))
            return true;
    return false;
}

/* Returns the program to name the log after. For a launcher, that is its first argument that is the path of
 * an executable file, if there is one. */
static const char *find_application(char **command)
{
    struct stat status;
    if (!dlog_is_launcher(basename(*command)))
        return *command;
    for (char **word = command + 1; *word; word++)
        if (strchr(*word, '/') && !is_auxiliary_program_option(word[-1]) && stat(*word, &status) == 0 &&
            S_ISREG(status.st_mode) && status.st_mode & S_IXUSR)
            return *word;
    return *command;
}

bool supervisor_plan_log(char log_path[PATH_MAX], struct dlog_job_identity *identity,
                         const struct dlog_settings *settings, char **command, bool may_access_files,
                         const struct dlog_message_handler *warning_handler, struct dlog_error *error)
{
    char current_directory[PATH_MAX] = "", planned_path[PATH_MAX];
    const char *program = may_access_files ? find_application(command) : *command,
               *destination = settings->log_file ?: settings->flat_log_path;
    if (!getcwd(current_directory, sizeof current_directory) && !(destination && *destination == '/'))
        return dlog_set_error(error, "cannot get the current directory: %m");

    bool is_under_launcher = identity->nprocs > 1;
    int64_t pid = is_under_launcher ? 0 : getpid();
    identity->job_token = is_under_launcher
                              ? compute_launch_token(identity->nprocs, settings->log_file ?: program)
                              : dlog_generate_random_id();
    identity->jobid = dlog_find_jobid(settings, pid);
    struct dlog_log_name name = {program, identity->jobid, pid, identity->job_token};
    localtime_r(&(time_t){identity->origin_ns / DLOG_NS_PER_SECOND}, &name.start);
    if (is_under_launcher) /* The ranks do not all start in the same second. */
        name.start.tm_hour = name.start.tm_min = name.start.tm_sec = 0;
    if (!dlog_choose_log_path(planned_path, settings, &name, current_directory))
        return dlog_set_error(error, "the log path for %s is too long: its base path has %zu bytes, "
"expected at most %d including the file name", program, strlen(destination ?: settings->log_path ?: current_directory), PATH_MAX - 1);

    /* A repeated launch computes the same token, so the token is advanced with the log's number. */
    struct stat status;
    unsigned number = 1;
    while (dlog_make_numbered_path(log_path, planned_path, number) && may_access_files &&
           lstat(log_path, &status) == 0 &&
           !(is_under_launcher && collect_can_add_rank(log_path, identity->job_token, identity->rank))) {
        number++;
        identity->job_token += 2;
    }
    if (number > 1 && settings->log_file && identity->rank <= 0)
        dlog_report_message(warning_handler, "%s exists, so the log will be %s", planned_path, log_path);
    return true;
}
