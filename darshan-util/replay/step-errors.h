/* Errors and warnings about a step. The messages name its rank, layer, operation and file. */
#ifndef DARSHAN_UTIL_REPLAY_STEP_ERRORS_H
#define DARSHAN_UTIL_REPLAY_STEP_ERRORS_H

#include "darshan-util/replay/context.h"

/* Counts a call whose result differs from the job's. Only the first one causes a warning. */
void replay_report_mismatch(struct replay *replay, const struct replay_step *step, const char *reason);

/* Sets `replay->error` and returns false. */
bool replay_set_step_error(struct replay *replay, const struct replay_step *step, const char *reason);

#endif
