/* The output of darshan-diff: the job fields and counters in which two logs differ. */
#ifndef DARSHAN_UTIL_OUTPUT_LISTING_LOG_DIFF_H
#define DARSHAN_UTIL_OUTPUT_LISTING_LOG_DIFF_H

#include "darshan-util/include/darshan-reader.h"
#include "darshan-util/support/error.h"
#include "darshan-util/support/output-buffer.h"

/* Pairs records by record id, module and rank; traces are not compared. Sets `*logs_differ` if it prints
 * anything. Returns false if out of memory; write errors are in `output`, and corruption in
 * dlog_reader_error. */
bool listing_print_log_diff(struct output_buffer *output, struct dlog_reader *old_log,
                            struct dlog_reader *new_log, bool includes_trailer, bool *logs_differ,
                            struct dlog_error *error);

#endif
