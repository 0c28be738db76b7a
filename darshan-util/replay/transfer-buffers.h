/* The two buffers that all reads and all writes of a process use. */
#ifndef DARSHAN_UTIL_REPLAY_TRANSFER_BUFFERS_H
#define DARSHAN_UTIL_REPLAY_TRANSFER_BUFFERS_H

#include "darshan-util/replay/context.h"

/* Each buffer is this much larger than the largest transfer. Input files are written in chunks of this size.
 */
enum { REPLAY_FILL_CHUNK_SIZE = 1 << 20 };

/* Fills the write buffer with random bytes, so that a file system cannot compress the data. Returns false
 * after setting `replay->error`. */
bool replay_allocate_buffers(struct replay *replay);
void replay_free_buffers(struct replay *replay);

#endif
