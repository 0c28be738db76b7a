/* The ranks' agreement, in MPI_Finalize, on whether to reduce. A rank may be late by hours, or have exited
 * without MPI_Finalize, so no rank starts the reduction before it knows that all ranks have arrived. */
#ifndef DARSHAN_RUNTIME_MPI_RENDEZVOUS_H
#define DARSHAN_RUNTIME_MPI_RENDEZVOUS_H

#include "darshan-runtime/mpi/reduce/tree.h"

/* Returns true on all ranks if all of them call this function within the timeout and with `can_reduce` set.
 * Otherwise returns false on all ranks. Needs the runtime's communicator. */
bool drt_agree_to_reduce(const struct drt_tree *tree, bool can_reduce);

#endif
