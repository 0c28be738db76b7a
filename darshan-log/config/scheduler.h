/* Reads the job id and the resource allocation from the batch scheduler's environment variables. */
#ifndef DARSHAN_LOG_CONFIG_SCHEDULER_H
#define DARSHAN_LOG_CONFIG_SCHEDULER_H

#include "darshan-log/config/settings.h"

#include <stdint.h>

/* A member is empty or 0 if the scheduler does not provide it. */
struct dlog_allocation {
    char account[64], queue[64];
    int64_t node_count;
};

/* Returns the scheduler's job id, or `pid` if there is none. */
int64_t dlog_find_jobid(const struct dlog_settings *settings, int64_t pid);
/* Sets the members of `allocation` that are still empty or 0. */
void dlog_find_allocation(struct dlog_allocation *allocation);

#endif
