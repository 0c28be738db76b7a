/* Records the effect of each call on its file: the accesses for the dependency analysis, the file's type, its
 * MPI-IO view and the group that opens it. The functions apply to the loader's current record and rank. */
#ifndef DARSHAN_UTIL_REPLAY_ACCESSES_H
#define DARSHAN_UTIL_REPLAY_ACCESSES_H

#include "darshan-util/replay/loader.h"

/* Both complete `step` before it is appended to the plan, and return false if allocation fails. */
bool replay_record_transfer(struct replay_loader *loader, struct replay_step *step);
bool replay_record_other_call(struct replay_loader *loader, const struct dlog_event *event,
                              struct replay_step *step);

/* Makes the current record the target of the current rank's latest rename. */
void replay_record_rename_target(struct replay_loader *loader);

#endif
