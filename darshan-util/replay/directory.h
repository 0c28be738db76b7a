/* The replay directory, OUTPUT_DIRECTORY/replay-N. The functions use raw system calls, which a profiler of
 * the replay does not count, and set `replay->error` on failure. */
#ifndef DARSHAN_UTIL_REPLAY_DIRECTORY_H
#define DARSHAN_UTIL_REPLAY_DIRECTORY_H

#include "darshan-util/replay/context.h"

/* Gets the free space of the output directory, or of its parent if it does not exist yet. */
bool replay_get_free_bytes(const struct replay *replay, double *free_bytes);

/* Creates a new replay directory with mode 0700. Returns its number N, or 0 on failure. */
int replay_create_directory(const struct replay *replay);

/* Makes the replay directory the current directory. */
bool replay_enter_directory(const struct replay *replay, int directory_number);

#endif
