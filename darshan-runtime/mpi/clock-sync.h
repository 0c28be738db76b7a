/* Measures the offsets between the ranks' clocks, so that their trace events share one time base. */
#ifndef DARSHAN_RUNTIME_MPI_CLOCK_SYNC_H
#define DARSHAN_RUNTIME_MPI_CLOCK_SYNC_H

#include "darshan-log/state-file/disk-layout.h"
#include "darshan-runtime/mpi/reduce/tree.h"

/* Returns the offset that converts this rank's monotonic clock to rank 0's wall-clock time. The call is
 * collective, and includes ranks that trace nothing. `initial` is the result of the first measurement, or is
 * zeroed if this is the first. */
struct dlog_clock_offset drt_measure_clock_offset(struct drt_tree *tree, struct dlog_clock_offset initial);

#endif
