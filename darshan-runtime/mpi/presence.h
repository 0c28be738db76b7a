/* The presence check determines whether every rank has loaded this runtime. If one rank has not, any
 * collective operation of the runtime would hang the job, and MPI itself has no safe way to detect such a
 * rank. Each rank therefore stores a presence key (see presence-keys.h), and reads the keys of its parent and
 * its children in the tree. Where that is not possible, the check fails. */
#ifndef DARSHAN_RUNTIME_MPI_PRESENCE_H
#define DARSHAN_RUNTIME_MPI_PRESENCE_H

#include "darshan-runtime/mpi/reduce/tree.h"

/* Called before MPI_Init. */
void drt_begin_presence_check(void);

/* Called after MPI_Init. Returns whether all ranks are proven to be present. Every rank that has loaded the
 * runtime gets the same result. */
bool drt_finish_presence_check(const struct drt_tree *tree);

/* Called instead of drt_finish_presence_check if MPI_Init has failed. */
void drt_cancel_presence_check(void);

/* Returns whether `vote` is true on all ranks. The call is collective. It is valid only after a successful
 * presence check and before MPI_Init returns to the application. */
bool drt_is_vote_unanimous(const struct drt_tree *tree, bool vote);

#endif
