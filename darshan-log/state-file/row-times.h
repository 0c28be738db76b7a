/* Converts the times of trace rows from a state file's clock ticks to the form that a block stores. */
#ifndef DARSHAN_LOG_STATE_FILE_ROW_TIMES_H
#define DARSHAN_LOG_STATE_FILE_ROW_TIMES_H

#include "darshan-log/state-file/disk-layout.h"

/* Copies `row_count` rows from `source`, which has start and end times in ticks, to `target`, with idle times
 * and durations in microseconds. Time 0 is the first clock sample in `header`. */
void dlog_convert_rows_from_ticks(const struct dlog_state_file *header, const struct dlog_row *source,
                                  struct dlog_row *target, size_t row_count);

#endif
