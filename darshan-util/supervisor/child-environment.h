/* The environment of the supervised command: the caller's, plus the variables that preload the profiler and
 * identify the job. The caller's own environment is not changed. */
#ifndef DARSHAN_UTIL_SUPERVISOR_CHILD_ENVIRONMENT_H
#define DARSHAN_UTIL_SUPERVISOR_CHILD_ENVIRONMENT_H

#include "darshan-log/config/identity.h"
#include "darshan-util/support/error.h"

struct supervisor_environment {
    char **entries; /* allocated "NAME=value" strings; NULL-terminated once the environment is built */
    size_t entry_count;
    bool out_of_memory;
};

/* `environment` must be zeroed. Call supervisor_free_environment even if this fails. */
bool supervisor_build_environment(struct supervisor_environment *environment,
                                  const struct dlog_job_identity *identity, const char *log_path,
                                  struct dlog_error *error);
void supervisor_free_environment(struct supervisor_environment *environment);

#endif
