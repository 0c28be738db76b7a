#include "darshan-log/build/job-from-state-file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { TERMINATION_SIZE = 48 };

void dlog_job_add_evicted_count(struct dlog_job *job, int64_t count)
{
    dlog_job_add_count(job, DLOG_EVICTED_RECORDS_KEY, count);
}

static void set_nonzero_number(struct dlog_job *job, const char *key, int64_t number)
{
    dlog_job_remove_metadata(job, key);
    dlog_job_add_count(job, key, number);
}

void dlog_state_file_describe_job(struct dlog_state_file_view view, struct dlog_job *job)
{
    const struct dlog_job_identity *identity = &view.header->identity;
    job->uid = getuid();
    job->jobid = identity->jobid;
    job->nprocs = identity->world_token && identity->nprocs > 0 ? identity->nprocs : 1;
    job->start_ns = identity->origin_ns;
    job->end_ns = dlog_state_file_get_end_ns(view);
    snprintf(job->command, sizeof job->command, "%s", dlog_state_file_get_string(view, view.header->command));
    dlog_job_set_metadata(job, DLOG_LIB_VERSION_KEY, DLOG_INTERFACE_LEVEL);
    dlog_job_set_metadata(job, DLOG_PRODUCER_KEY, PACKAGE_STRING);
    dlog_job_set_token(job, DLOG_JOB_TOKEN_KEY, identity->job_token);
    dlog_job_set_token(job, DLOG_WORLD_TOKEN_KEY, identity->world_token);
    set_nonzero_number(job, DLOG_FORK_PARENT_KEY, identity->fork_parent);
    set_nonzero_number(job, DLOG_NODE_COUNT_KEY, identity->allocation.node_count);
    if (*identity->allocation.account)
        dlog_job_set_metadata(job, DLOG_ACCOUNT_KEY, identity->allocation.account);
    if (*identity->allocation.queue)
        dlog_job_set_metadata(job, DLOG_QUEUE_KEY, identity->allocation.queue);
}

void dlog_job_merge_process(struct dlog_job *job, const struct dlog_state_file *header, int64_t end_ns)
{
    struct dlog_job process = {.start_ns = header->identity.origin_ns, .end_ns = end_ns};
    dlog_job_set_token(&process, DLOG_WORLD_TOKEN_KEY, header->identity.world_token);
    dlog_job_merge(job, &process);
}

/* Returns false if the process called exec or MPI_Finalize, or installed a seccomp filter. None of these
 * terminates the job. */
static bool format_termination(char text[TERMINATION_SIZE], const struct dlog_state_file *header)
{
    int64_t reason = header->process[PROCESS_ENDING].i;
    const char *prefix = reason == DLOG_EXITED      ? "exit"
                         : reason == DLOG_SIGNALLED ? "signal"
                         : reason == DLOG_ABORTED   ? "MPI_Abort"
                                                    : NULL;
    if (prefix)
        snprintf(text, TERMINATION_SIZE, "%s %" PRId64, prefix, header->process[PROCESS_STATUS].i);
    else
        snprintf(text, TERMINATION_SIZE, DLOG_UNFINISHED);
    return reason != DLOG_EXECUTED && reason != DLOG_FINALIZED && reason != DLOG_SANDBOXED;
}

void dlog_job_set_termination(struct dlog_job *job, const struct dlog_state_file *header)
{
    char termination[TERMINATION_SIZE];
    if (format_termination(termination, header))
        dlog_job_set_metadata(job, DLOG_TERMINATION_KEY, termination);
}

void dlog_job_merge_termination(struct dlog_job *job, const struct dlog_state_file *header)
{
    char termination[TERMINATION_SIZE], previous[TERMINATION_SIZE];
    int64_t reason = header->process[PROCESS_ENDING].i;
    bool has_previous = dlog_job_get_metadata(job, DLOG_TERMINATION_KEY, previous, sizeof previous);
    if ((header->is_supervisor || reason == DLOG_ABORTED) && format_termination(termination, header)) {
        if (has_previous && !strcmp(previous, DLOG_UNFINISHED))
            dlog_job_remove_metadata(job, DLOG_TERMINATION_KEY);
        dlog_job_merge_metadata(job, DLOG_TERMINATION_KEY, termination);
    } else if (header->is_mpi_rank && reason != DLOG_FINALIZED && !has_previous) {
        /* A rank that reached MPI_Finalize has a state file only because writing the log failed. */
        dlog_job_set_metadata(job, DLOG_TERMINATION_KEY, DLOG_UNFINISHED);
    }
}
