/* Identifies an MPI launch without communication between its ranks. */
#ifndef DARSHAN_RUNTIME_MPI_LAUNCH_TOKEN_H
#define DARSHAN_RUNTIME_MPI_LAUNCH_TOKEN_H

#include <stdbool.h>
#include <stdint.h>

/* Called after MPI_Init. Returns a number that is equal on all `rank_count` ranks of this MPI_COMM_WORLD and
 * differs between launches, or 0 if the launcher is unknown. `is_mpich` is true if a library with MPICH's
 * interface has initialized that world. */
uint64_t drt_compute_launch_token(int rank_count, bool is_mpich);

#endif
