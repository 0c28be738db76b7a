/* The table that compares the times and bandwidths of a replay with those of the original job. */
#ifndef DARSHAN_UTIL_REPLAY_BANDWIDTH_TABLE_H
#define DARSHAN_UTIL_REPLAY_BANDWIDTH_TABLE_H

#include "darshan-util/replay/context.h"

void replay_print_bandwidth_table(const struct replay *replay, const struct replay_totals *original);

#endif
