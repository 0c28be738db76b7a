/* Merges two records of a module by the rule of each counter. This one implementation serves threads,
 * eviction, ranks, logs and totals. */
#ifndef DARSHAN_LOG_FORMAT_MERGE_H
#define DARSHAN_LOG_FORMAT_MERGE_H

#include "darshan-log/format/module-table.h"

/* Merges the counters of `source` into `target`. The id, the rank and the rank statistics of `target` are
 * unchanged. */
void dlog_merge_records(const struct dlog_module *module, dlog_word *target, const dlog_word *source);

/* Like dlog_merge_records, for the counters of a state file, whose times are integer ticks. */
void dlog_merge_tick_records(const struct dlog_module *module, dlog_word *target, const dlog_word *source);

/* Adds `seconds` to each timestamp that is set, which converts it to a job start that is `seconds` earlier.
 */
void dlog_shift_timestamps(const struct dlog_module *module, dlog_word *record, double seconds);

#endif
