/* The output of darshan-parser --layers: for each file, its calls, bytes and time in each I/O layer. */
#ifndef DARSHAN_UTIL_OUTPUT_LISTING_LAYER_COSTS_H
#define DARSHAN_UTIL_OUTPUT_LISTING_LAYER_COSTS_H

#include "darshan-util/include/darshan-reader.h"
#include "darshan-util/support/error.h"
#include "darshan-util/support/output-buffer.h"

/* Returns false if out of memory; write errors are in `output`, and corruption in dlog_reader_error. */
bool listing_print_layer_costs(struct output_buffer *output, struct dlog_reader *log,
                               struct dlog_error *error);

#endif
