/* The comment lines that darshan-parser and darshan-dxt-parser print before a log and before each module.
 * Their layout is that of upstream Darshan, on which scripts depend. */
#ifndef DARSHAN_UTIL_OUTPUT_LISTING_PREAMBLE_H
#define DARSHAN_UTIL_OUTPUT_LISTING_PREAMBLE_H

#include "darshan-util/include/darshan-reader.h"
#include "darshan-util/support/error.h"
#include "darshan-util/support/output-buffer.h"

/* Prints the job, the region sizes and the mount table. */
void listing_print_preamble(struct output_buffer *output, const struct dlog_reader *log);

/* Prints the module's name between two lines of `width` asterisks; `width` is at most 55. */
void listing_print_module_banner(struct output_buffer *output, enum dlog_region region, int width);

/* If the profiler dropped data of the module, prints a comment and reports a warning. `warnings` may be NULL.
 */
void listing_print_partial_warning(struct output_buffer *output, const struct dlog_reader *log,
                                   enum dlog_region region, const struct dlog_message_handler *warnings);

#endif
