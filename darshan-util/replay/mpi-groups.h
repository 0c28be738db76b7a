/* Reconstructs the communicators with which the job opened files. A group of ranks opens a file collectively
 * only if each rank has its own process and all their traces have the same sequence of collective calls.
 * Otherwise each rank opens it with MPI_COMM_SELF, so that the replay cannot deadlock. */
#ifndef DARSHAN_UTIL_REPLAY_MPI_GROUPS_H
#define DARSHAN_UTIL_REPLAY_MPI_GROUPS_H

#include "darshan-util/replay/context.h"

#include <mpi.h>

/* Initializes `groups`, which the caller frees with dlog_hash_map_free. It is collective over MPI_COMM_WORLD.
 * Returns false after setting `replay->error`. */
bool replay_create_mpi_groups(const struct replay *replay, struct dlog_hash_map *groups);

/* Returns the communicator for a collective open of `file`, or MPI_COMM_SELF. */
MPI_Comm replay_get_file_communicator(const struct dlog_hash_map *groups, const struct replay_file *file);

static inline bool replay_is_collective_step(const struct replay_step *step)
{
    if (step->operation <= DLOG_OP_WRITE)
        return step->flags & DLOG_COLLECTIVE;
    return step->operation != DLOG_OP_WAIT && step->operation != DLOG_OP_SEEK &&
           step->operation != DLOG_OP_STAT && step->operation != DLOG_OP_UNLINK;
}

#endif
