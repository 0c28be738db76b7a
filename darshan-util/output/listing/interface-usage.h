/* The output of darshan-analyzer: how many of the logs in a directory tree use each I/O interface, and a
 * histogram of their I/O time. */
#ifndef DARSHAN_UTIL_OUTPUT_LISTING_INTERFACE_USAGE_H
#define DARSHAN_UTIL_OUTPUT_LISTING_INTERFACE_USAGE_H

#include "darshan-util/support/error.h"
#include "darshan-util/support/output-buffer.h"

/* Reads every regular file under `directory` as a log, following symbolic links, and prints the counts.
 * Reports each file that is unreadable or corrupt to `file_errors`, in the calling thread. Returns false,
 * without output, if `directory` is inaccessible or memory runs out. */
bool listing_print_interface_usage(struct output_buffer *output, const char *directory,
                                   const struct dlog_message_handler *file_errors, struct dlog_error *error);

#endif
