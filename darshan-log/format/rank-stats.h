/* The counters of a shared record that compare its ranks: the fastest and the slowest rank, and the
 * variances. dlog_merge_records leaves these unchanged, because the correct result depends on how the two
 * records are related. */
#ifndef DARSHAN_LOG_FORMAT_RANK_STATS_H
#define DARSHAN_LOG_FORMAT_RANK_STATS_H

#include "darshan-log/format/module-table.h"

/* Converts the record of one rank to a shared record that covers only that rank. */
void dlog_convert_to_shared_record(const struct dlog_module *module, dlog_word *record);

/* Merges all counters of two shared records that cover disjoint sets of ranks. */
void dlog_merge_shared_records(const struct dlog_module *module, dlog_word *target, int64_t target_rank_count,
                               const dlog_word *source, int64_t source_rank_count);

/* Adds the rank statistics of `source` to those of `target`, where the two shared records describe successive
 * runs of the same ranks. The slowest rank overall is unknown, but the sum of the two slowest times is the
 * time spent on the file, which `darshan-parser --perf` needs. */
void dlog_add_repeated_rank_stats(const struct dlog_module *module, dlog_word *target,
                                  const dlog_word *source);

/* These three functions change only the rank number, bytes and time of the fastest and of the slowest rank.
 * Merging keeps the faster of the two fastest ranks and the slower of the two slowest. Clearing stores "not
 * applicable". */
void dlog_copy_rank_extremes(const struct dlog_module *module, dlog_word *target, const dlog_word *source);
void dlog_merge_rank_extremes(const struct dlog_module *module, dlog_word *target, const dlog_word *source);
void dlog_clear_rank_extremes(const struct dlog_module *module, dlog_word *record);

#endif
