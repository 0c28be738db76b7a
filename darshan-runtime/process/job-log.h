/* The path of the job's log, `drt_job.log_path`, and its directory. */
#ifndef DARSHAN_RUNTIME_PROCESS_JOB_LOG_H
#define DARSHAN_RUNTIME_PROCESS_JOB_LOG_H

#include "darshan-log/state-file/read.h"

/* Converts the job's start time to local time, for the log's file name. */
void drt_compute_local_start_time(void);
/* Chooses the log path of a job that starts with this process. Returns false if no setting specifies one. The
 * first call with `may_warn` reports that, and invalid settings. */
bool drt_choose_log_path(bool may_warn);
/* Saves the state of a terminated process next to the log, where `darshan run` finds it. Returns false on
 * failure. */
bool drt_save_in_log_directory(struct dlog_state_file_view view);

#endif
