/* Elects the rank that turns the parts into the log. Each rank that has written a part is a candidate. A rank
 * that loses does not wait: the winner looks for new parts before it leaves. */
#ifndef DARSHAN_RUNTIME_MPI_PARTS_ELECTION_H
#define DARSHAN_RUNTIME_MPI_PARTS_ELECTION_H

#include "darshan-runtime/process/process.h"

/* Writes the log from the parts in `parts_directory`, unless another rank is doing that. If ranks are missing
 * and `expects_more_parts` is set, the parts stay, and the writer of a later part replaces the log. Returns
 * true if parts stay for which no other rank is responsible. */
bool drt_write_log_if_elected(struct drt_process *process, const char *parts_directory,
                              bool expects_more_parts);

#endif
