/* Opens, selects and closes descriptors and streams. A trace identifies files and not descriptors, so each
 * call uses the best match among the handles that its rank has open for the file. On failure the functions
 * set `replay->error`, and return null or false. */
#ifndef DARSHAN_UTIL_REPLAY_POSIX_HANDLES_H
#define DARSHAN_UTIL_REPLAY_POSIX_HANDLES_H

#include "darshan-util/replay/handle-table.h"

/* Opens the step's file with the event flags `flags`. Recovers if the file is missing or already exists, if
 * there are too many open files, or if the file system does not support O_DIRECT. */
struct replay_handle *replay_open_posix_file(struct replay *replay, const struct replay_step *step,
                                             unsigned flags);

/* Returns a handle that has `access_flags` (DLOG_FOR_READING, DLOG_FOR_WRITING or 0), preferably one that is
 * positioned at the step's offset. Opens the file if there is none. */
struct replay_handle *replay_select_posix_handle(struct replay *replay, const struct replay_step *step,
                                                 unsigned access_flags);

bool replay_duplicate_posix_handle(struct replay *replay, const struct replay_step *step);
bool replay_close_posix_file(struct replay *replay, const struct replay_step *step);
bool replay_close_all_posix_files(struct replay *replay);

#endif
