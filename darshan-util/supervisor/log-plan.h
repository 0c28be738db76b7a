/* Chooses the job token, the job ID and the log path of a supervised job. */
#ifndef DARSHAN_UTIL_SUPERVISOR_LOG_PLAN_H
#define DARSHAN_UTIL_SUPERVISOR_LOG_PLAN_H

#include "darshan-log/config/identity.h"
#include "darshan-log/config/settings.h"
#include "darshan-util/support/error.h"

/* Reads the origin time, rank and rank count in `identity`, and sets its token and job ID. The log goes where
 * `settings` specify, or else into the current directory. If that path exists, the first usable numbered
 * variant is stored in `log_path`, with a warning if the user chose the name. Without `may_access_files`, the
 * path is assumed not to exist. */
bool supervisor_plan_log(char log_path[PATH_MAX], struct dlog_job_identity *identity,
                         const struct dlog_settings *settings, char **command, bool may_access_files,
                         const struct dlog_message_handler *warning_handler, struct dlog_error *error);

#endif
