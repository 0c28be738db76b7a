/* Finalizes a rank's state file and writes the log, during MPI_Finalize. The ranks reduce their records if
 * they have a communicator and agree to. Otherwise each node writes a part, and one rank merges the parts. */
#ifndef DARSHAN_RUNTIME_MPI_RANK_SHUTDOWN_H
#define DARSHAN_RUNTIME_MPI_RANK_SHUTDOWN_H

#include <stdbool.h>
#include <stdint.h>

/* Makes this process, but not its forked children, shut down as a rank. */
void drt_enable_rank_shutdown(void);

/* Arranges for the shutdown to begin at the start of MPI_Finalize. This is the last step of the rank's
 * initialization, which began at `init_start_ns` on the monotonic clock. */
void drt_register_finalize_callback(int64_t init_start_ns);
bool drt_has_finalize_callback(void);

/* Called after the real MPI_Finalize. Completes the shutdown, or performs all of it without MPI if the
 * callback has not run, as in MPICH while a session is open. */
void drt_finish_rank_shutdown(void);

#endif
