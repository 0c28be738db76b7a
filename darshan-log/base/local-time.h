/* Converts a time to local time without libc's time zone state, which belongs to the job: localtime_r would
 * fix the zone before the job sets TZ, take a lock and call malloc. */
#ifndef DARSHAN_LOG_BASE_LOCAL_TIME_H
#define DARSHAN_LOG_BASE_LOCAL_TIME_H

#include "darshan-log/base/buffer.h"

#include <stdint.h>
#include <time.h>

/* Sets the date and time of day in `result`, as localtime_r does if TZ is `zone` and TZDIR is
 * `zone_directory`. Both may be null. `time` must not be negative. An invalid zone is UTC. */
void dlog_get_local_time(int64_t time, const char *zone, const char *zone_directory, struct tm *result);

/* Sets `*offset` to local time minus `time`, in seconds, from a TZif file (RFC 8536) that is followed by a
 * NUL. Returns false if the file is invalid. */
bool dlog_find_zone_file_offset(struct dlog_bytes file, int64_t time, int64_t *offset);
/* Returns the same difference for a POSIX TZ string, such as "CET-1CEST,M3.5.0,M10.5.0/3". */
int64_t dlog_find_zone_rule_offset(const char *rule, int64_t time);

#endif
