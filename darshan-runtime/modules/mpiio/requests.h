/* Tracks each non-blocking MPI-IO transfer until a wait or test call completes its request. */
#ifndef DARSHAN_RUNTIME_MODULES_MPIIO_REQUESTS_H
#define DARSHAN_RUNTIME_MODULES_MPIIO_REQUESTS_H

#include "darshan-runtime/modules/mpiio/mpiio-files.h"
#include "darshan-runtime/process/thread.h"

/* Stores a copy of `transfer` under `request`. The caller has pinned the transfer's records; they are
 * unpinned when the transfer completes. */
void drt_mpiio_add_request(struct drt_thread *thread, mpi_handle request,
                           const struct drt_mpiio_transfer *transfer);

#endif
