/* Creates the files and data that the job's calls require but do not create. This is not part of the job's
 * I/O, so it uses raw system calls, which a profiler of the replay does not count. */
#ifndef DARSHAN_UTIL_REPLAY_INPUT_FILES_H
#define DARSHAN_UTIL_REPLAY_INPUT_FILES_H

#include "darshan-util/replay/context.h"

/* Creates this process's share of the preexisting files, and evicts them from the page cache. Returns false
 * after setting `replay->error`. */
bool replay_create_input_files(struct replay *replay);

/* Opens `file`, and creates it and its parent directories if necessary. Returns a descriptor, or -1. */
int replay_open_unprofiled(const struct replay_file *file);

/* The remaining functions ignore errors, because the replayed call that follows them reports any problem. */
void replay_create_parent_directories(const struct replay_file *file);
void replay_create_file(const struct replay_file *file);

/* Extends `file` to the end of `range` before a read, in case the process that writes this range has not done
 * so yet. `fd` is a descriptor of the file, or -1. The time that this takes is not counted. */
void replay_ensure_data(struct replay *replay, struct replay_file *file, int fd, struct replay_range range);

#endif
