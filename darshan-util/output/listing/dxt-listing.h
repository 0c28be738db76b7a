/* The output of darshan-dxt-parser: each traced read and write, with the Lustre OSTs that it accessed. */
#ifndef DARSHAN_UTIL_OUTPUT_LISTING_DXT_LISTING_H
#define DARSHAN_UTIL_OUTPUT_LISTING_DXT_LISTING_H

#include "darshan-util/include/darshan-reader.h"
#include "darshan-util/support/error.h"
#include "darshan-util/support/output-buffer.h"

/* Prints the DXT regions, or else the exact or pattern trace in the same layout. Reports dropped data to
 * `warnings`, which may be NULL. Returns false if out of memory; write errors are in `output`, and corruption
 * in dlog_reader_error. */
bool listing_print_dxt(struct output_buffer *output, struct dlog_reader *log,
                       const struct dlog_message_handler *warnings, struct dlog_error *error);

#endif
