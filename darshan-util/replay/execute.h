/* Executes and times the steps of a plan, with the job's idle times and the plan's barriers between them. */
#ifndef DARSHAN_UTIL_REPLAY_EXECUTE_H
#define DARSHAN_UTIL_REPLAY_EXECUTE_H

#include "darshan-util/replay/context.h"

/* Sets this process's `seconds` and `elapsed_seconds`. Returns false after setting `replay->error`; other
 * processes may then be blocked in a collective call. */
bool replay_execute_steps(struct replay *replay);

#endif
