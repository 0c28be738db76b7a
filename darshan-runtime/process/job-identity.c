#include "darshan-runtime/process/job-identity.h"
#include "darshan-log/base/resource-usage.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/process/startup.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct drt_job drt_job;

bool drt_is_program_excluded(void)
{
    const char *program = program_invocation_name;
    return dlog_excludes_text(&drt_settings, DLOG_BY_APP, UINT64_MAX, program, strlen(program), false);
}

#define RANK_VARIABLE "DARSHAN_PARENT_RANK"
static char rank_environment_entry[PATH_MAX + 160] = RANK_VARIABLE "=";

/* putenv would call realloc, and free the array that another thread may be reading in getenv. The old array
 * is therefore left as it is. */
void drt_reserve_rank_variable(void)
{
    size_t old_count = 0, new_count = 0;
    char **old_entries = environ;
    while (old_entries && old_entries[old_count])
        old_count++;
    char **new_entries =
        drt_job.is_supervised ? NULL : dlog_allocate_pages((old_count + 2) * sizeof *environ);
    if (!new_entries)
        return;
    for (size_t i = 0; i < old_count && old_entries[i]; i++)
        if (strncmp(old_entries[i], RANK_VARIABLE "=", sizeof RANK_VARIABLE) != 0)
            new_entries[new_count++] = old_entries[i];
    new_entries[new_count] = rank_environment_entry;
    __atomic_store_n(&environ, new_entries, __ATOMIC_RELEASE);
}

void drt_set_rank_variable(void)
{
    const struct dlog_job_identity *identity = &drt_job.identity;
    snprintf(rank_environment_entry + sizeof RANK_VARIABLE,
             sizeof rank_environment_entry - sizeof RANK_VARIABLE,
             "%" PRIx64 ":%" PRId64 ":%" PRId64 ":%" PRIx64 ":%" PRId64 ":%" PRId64 ":%s",
             identity->world_token, identity->rank, identity->nprocs, identity->job_token,
             identity->origin_ns, identity->jobid, drt_job.log_path);
}

/* Adopts the identity in `value`, the value of RANK_VARIABLE, if its job id is this process's. A batch job
 * that a rank submits inherits the variable too, but has a different job id. */
static bool join_parent_rank(const char *value)
{
    struct dlog_job_identity *identity = &drt_job.identity, original = *identity;
    char *next;
    identity->world_token = strtoull(value, &next, 16);
    identity->rank = *next == ':' ? strtoll(next + 1, &next, 10) : 0;
    identity->nprocs = *next == ':' ? strtoll(next + 1, &next, 10) : 0;
    if (*next == ':' && dlog_parse_run_variable(next + 1, identity, drt_job.log_path) &&
        dlog_find_jobid(&drt_settings, identity->jobid) == identity->jobid)
        return true;
    *identity = original;
    return false;
}

void drt_detach_from_parent_rank(void)
{
    if (drt_job.is_supervised || drt_job.mode != DRT_MODE_JOB_MANAGED)
        return;
    drt_job.identity.job_token = drt_job.identity.world_token = 0;
    drt_job.identity.origin_ns = drt_job.start_ns;
    drt_job.identity.jobid = dlog_find_jobid(&drt_settings, drt_job.pid);
}

/* The darshan command counts as a launcher, except for `darshan replay`, whose I/O is meant to be profiled.
 */
static bool is_launcher(void)
{
    char arguments[PATH_MAX];
    if (strcmp(program_invocation_short_name, "darshan") != 0)
        return dlog_is_launcher(program_invocation_short_name);
    ssize_t length = dlog_read_small_file("/proc/self/cmdline", arguments, sizeof arguments);
    return (ssize_t)strlen(arguments) >= length || strcmp(arguments + strlen(arguments) + 1, "replay") != 0;
}

void drt_init_job_identity(void)
{
    const char *run_value = dlog_getenv(DLOG_RUN_VARIABLE), *rank_value = dlog_getenv(RANK_VARIABLE);
    struct drt_job *job = &drt_job;
    job->pid = getpid();
    job->start_ns = dlog_read_clock_ns(CLOCK_REALTIME);
    job->is_supervised = run_value && dlog_parse_run_variable(run_value, &job->identity, job->log_path);
    dlog_find_rank(&job->identity);
    dlog_find_allocation(&job->identity.allocation);
    job->recording_disabled = is_launcher() || drt_is_program_excluded();
    if (job->is_supervised || (rank_value && join_parent_rank(rank_value))) {
        job->mode = DRT_MODE_JOB_MANAGED;
    } else {
        job->identity.origin_ns = job->start_ns;
        job->identity.jobid = dlog_find_jobid(&drt_settings, job->pid);
    }
    /* The kernel's resource counters continue across exec, and the previous program has reported its part. */
    if (job->mode == DRT_MODE_JOB_MANAGED || drt_settings.non_mpi)
        dlog_read_resource_usage(job->initial_resource_usage);
}

void drt_update_identity_after_fork(void)
{
    struct drt_job *job = &drt_job;
    job->start_ns = job->fork_time_ns ?: dlog_read_clock_ns(CLOCK_REALTIME);
    job->fork_time_ns = 0;
    job->called_mlockall = false;
    memset(job->initial_resource_usage, 0, sizeof job->initial_resource_usage);
    if (job->mode != DRT_MODE_JOB_MANAGED) {
        job->identity.origin_ns = job->start_ns;
        job->identity.fork_parent = job->pid;
        job->identity.job_token = 0;
    }
    job->pid = getpid();
}
