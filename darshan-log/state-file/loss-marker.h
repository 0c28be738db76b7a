/* Records that a process could not save its counters at all. The marker is an empty file, which needs no disk
 * block and is not subject to RLIMIT_FSIZE. */
#ifndef DARSHAN_LOG_STATE_FILE_LOSS_MARKER_H
#define DARSHAN_LOG_STATE_FILE_LOSS_MARKER_H

#include <stdbool.h>
#include <stdint.h>

bool dlog_create_loss_marker(const char *directory, uint64_t job_token);
/* If `name` is a marker in `directory`, marks a terminated process of its job as partial, which the job's log
 * then shows, and removes the marker. */
void dlog_apply_loss_marker(const char *directory, const char *name);

#endif
