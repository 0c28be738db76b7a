/* Simulates the file accesses of all ranks in time order, to determine which files existed before the job,
 * the peak space usage, and where a process must wait for another. The barriers that it adds replace the
 * job's MPI messages, which a trace does not record. */
#ifndef DARSHAN_UTIL_REPLAY_DEPENDENCIES_H
#define DARSHAN_UTIL_REPLAY_DEPENDENCIES_H

#include "darshan-util/replay/plan.h"

/* Sets the plan's barriers, inputs and required space, and frees its accesses. Returns false if allocation
 * fails. */
bool replay_analyze_dependencies(struct replay_plan *plan);

#endif
