/* Selects the four most frequent access sizes, strides or hyperslab shapes from a larger set of candidates.
 */
#ifndef DARSHAN_LOG_FORMAT_TOP_VALUES_H
#define DARSHAN_LOG_FORMAT_TOP_VALUES_H

#include "darshan-log/format/module-table.h"

/* The caller initializes `used` to 0. Candidates beyond the capacity of `entries` are ignored. */
struct dlog_candidates {
    size_t used;
    int64_t entries[128][1 + DLOG_SHAPE_WORDS]; /* a count, followed by the words of the value */
};

/* Adds `count` occurrences of `value`, which has `width` words. A value whose first word is 0 is ignored. */
void dlog_candidates_add(struct dlog_candidates *candidates, int width, const dlog_word *value,
                         int64_t count);
/* Adds the values and counts of the list that `list` locates in `record`. */
void dlog_candidates_add_record(struct dlog_candidates *candidates, struct dlog_top_value_indices list,
                                const dlog_word *record);
/* Stores the DLOG_TOP_VALUE_COUNT most frequent candidates in `record`, and empties `candidates`. Of two
 * equally frequent values, the larger comes first. */
void dlog_candidates_select_top(struct dlog_candidates *candidates, struct dlog_top_value_indices list,
                                dlog_word *record);

#endif
