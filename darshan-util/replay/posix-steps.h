/* Executes steps of the POSIX and STDIO layers. */
#ifndef DARSHAN_UTIL_REPLAY_POSIX_STEPS_H
#define DARSHAN_UTIL_REPLAY_POSIX_STEPS_H

#include "darshan-util/replay/context.h"

/* Returns false, after setting `replay->error`, if the replay cannot continue. */
bool replay_execute_posix_step(struct replay *replay, const struct replay_step *step);

#endif
