/* Converts the events of a trace to the files, steps, accesses and totals of a plan. */
#ifndef DARSHAN_UTIL_REPLAY_LOAD_TRACE_H
#define DARSHAN_UTIL_REPLAY_LOAD_TRACE_H

#include "darshan-util/replay/context.h"

/* Fills `plan`, which must be zero except for `rank_count`, from `replay->log`. With `is_totals_only`, it
 * stores no steps or accesses. Returns false after setting `replay->error`. Free the plan in either case. */
bool replay_load_plan(const struct replay *replay, struct replay_plan *plan, bool is_totals_only);
void replay_free_plan(struct replay_plan *plan);

#endif
