/* The output buffer of the commands that print large listings and tables, with their error handling. */
#ifndef DARSHAN_UTIL_CLI_BULK_OUTPUT_H
#define DARSHAN_UTIL_CLI_BULK_OUTPUT_H

#include "darshan-util/support/error.h"
#include "darshan-util/support/output-buffer.h"

#include <stdio.h>

/* Opens `output` on the descriptor of `file`. Exits if out of memory. */
void cli_begin_bulk_output(struct output_buffer *output, FILE *file);

/* Closes `output`. Exits if a write failed, or with the message in `error` unless `ok` is set. */
void cli_end_bulk_output(struct output_buffer *output, bool ok, const struct dlog_error *error);

#endif
