/* Executes steps of the MPI-IO layer. These are the MPI-IO functions of struct replay_communicator. Only the
 * replay-mpi program links them. */
#ifndef DARSHAN_UTIL_REPLAY_MPIIO_STEPS_H
#define DARSHAN_UTIL_REPLAY_MPIIO_STEPS_H

#include "darshan-util/replay/context.h"

bool replay_begin_mpiio(struct replay *replay);
bool replay_execute_mpiio_step(struct replay *replay, const struct replay_step *step);
/* Closes the MPI files that are still open. */
bool replay_end_mpiio(struct replay *replay);
void replay_free_mpiio(struct replay *replay);

#endif
