/* Fills in and extends the job region of a log from the headers of state files. */
#ifndef DARSHAN_LOG_BUILD_JOB_FROM_STATE_FILE_H
#define DARSHAN_LOG_BUILD_JOB_FROM_STATE_FILE_H

#include "darshan-log/format/job.h"
#include "darshan-log/state-file/read.h"

/* Sets the identity, times, command and metadata of `job` from one state file. The caller adds the mounts,
 * the termination and the count of evicted records. */
void dlog_state_file_describe_job(struct dlog_state_file_view view, struct dlog_job *job);

/* Merges one more process into a job that is already described: extends the job's times to the origin in
 * `header` and to `end_ns`, and marks the job as MPI if the process called MPI_Init. */
void dlog_job_merge_process(struct dlog_job *job, const struct dlog_state_file *header, int64_t end_ns);

/* Sets the job's termination to that of the process, unless the process called exec or MPI_Finalize. */
void dlog_job_set_termination(struct dlog_job *job, const struct dlog_state_file *header);

/* Merges what one state file of a multi-process job shows about the job's termination. The supervisor's
 * status and MPI_Abort are observations, and are merged by severity. An MPI rank that did not reach
 * MPI_Finalize only suggests "unfinished", which any observation replaces. Other processes have no effect. */
void dlog_job_merge_termination(struct dlog_job *job, const struct dlog_state_file *header);

void dlog_job_add_evicted_count(struct dlog_job *job, int64_t count);

#endif
