/* The runtime's private duplicate of MPI_COMM_WORLD, and the tree of ranks that communicates over it. */
#ifndef DARSHAN_RUNTIME_MPI_COMMUNICATOR_H
#define DARSHAN_RUNTIME_MPI_COMMUNICATOR_H

#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/mpi/reduce/tree.h"

/* The tree is static, so that a rank can take part in the reduction even if every allocation fails. Its
 * buffers use no physical memory until they are touched. */
extern struct drt_tree drt_world_tree HIDDEN;

/* Sets the rank, the size and the message functions of drt_world_tree. Sends no message. */
void drt_init_world_tree(void);

/* Collective, and so must be called only if the presence check has succeeded. Returns false on failure. */
bool drt_create_communicator(void);
/* Does nothing if there is no communicator. */
void drt_free_communicator(void);

/* A signal is a message of one byte, apart from the tree's streams. Neither function blocks. A signal that is
 * sent must stay valid for the life of the process. */
void drt_send_signal(int destination, const uint8_t *signal);
bool drt_poll_signal(int source, uint8_t *signal);

/* Returns whether drt_create_communicator has succeeded. Otherwise drt_world_tree must send no message. */
bool drt_has_communicator(void);

#endif
