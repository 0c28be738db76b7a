/* Makes this process a rank of a profiled MPI job. */
#ifndef DARSHAN_RUNTIME_MPI_RANK_INIT_H
#define DARSHAN_RUNTIME_MPI_RANK_INIT_H

/* Called after MPI_Init has succeeded. Finishes the presence check, determines the job's identity and log
 * path, and registers the shutdown that runs in MPI_Finalize. */
void drt_init_rank(void);

/* Called instead if the MPI library has an unsupported interface. The rank is taken from the launcher's
 * variables. Without those, the process writes its own log. */
void drt_init_rank_without_mpi(void);

#endif
