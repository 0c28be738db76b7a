/* The kernel's resource counters for this process, from getrusage and /proc/self/io. A report compares them
 * with the wrappers' counts to detect untracked I/O. */
#ifndef DARSHAN_LOG_BASE_RESOURCE_USAGE_H
#define DARSHAN_LOG_BASE_RESOURCE_USAGE_H

#include "darshan-log/counters.h"
#include "darshan-log/format.h"

/* Stores the usage since the start of the process in the counters of `process`. The I/O counters are -1 if
 * /proc/self/io cannot be read. */
void dlog_read_resource_usage(dlog_word process[PROCESS_WORDS]);
/* Like dlog_read_resource_usage, but subtracts `baseline`, an earlier result of that function. */
void dlog_read_resource_usage_since(dlog_word process[PROCESS_WORDS],
                                    const dlog_word baseline[PROCESS_WORDS]);

#endif
