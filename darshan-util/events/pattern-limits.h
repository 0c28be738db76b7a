/* A pattern of a few bytes can expand to any number of events. This check bounds the work before it starts.
 */
#ifndef DARSHAN_UTIL_EVENTS_PATTERN_LIMITS_H
#define DARSHAN_UTIL_EVENTS_PATTERN_LIMITS_H

#include "darshan-util/events/trace-cursor.h"

/* Copying a pattern visits each row once for each rank. Expanding it executes the loops too. */
enum dlog_pattern_operation { DLOG_COPY_PATTERN, DLOG_EXPAND_PATTERN };

/* Returns whether `operation` on the selected ranks stays within the limits on events and files. If not, it
 * reports an error through dlog_reader_error. Returns true for a log without a PATTERN section. */
bool dlog_check_pattern_limits(struct dlog_reader *log, struct dlog_rank_selection selection,
                               enum dlog_pattern_operation operation);

#endif
