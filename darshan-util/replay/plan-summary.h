/* The text that a replay prints before it creates any file. */
#ifndef DARSHAN_UTIL_REPLAY_PLAN_SUMMARY_H
#define DARSHAN_UTIL_REPLAY_PLAN_SUMMARY_H

#include "darshan-util/replay/context.h"

/* Prints the call count and the required space, and reports a warning for each way in which the trace is
 * incomplete. */
void replay_print_plan_summary(const struct replay *replay, double free_bytes);

#endif
