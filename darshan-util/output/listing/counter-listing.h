/* The output of darshan-parser: counters as tab-separated lines, and per-module totals. */
#ifndef DARSHAN_UTIL_OUTPUT_LISTING_COUNTER_LISTING_H
#define DARSHAN_UTIL_OUTPUT_LISTING_COUNTER_LISTING_H

#include "darshan-util/include/darshan-reader.h"
#include "darshan-util/support/error.h"
#include "darshan-util/support/output-buffer.h"

struct counter_listing_sections {
    bool base_counters;    /* the records of upstream Darshan's modules */
    bool trailer_counters; /* the records of the trailer's modules */
    bool totals, file_counts, performance;
};

/* Prints the preamble and the selected sections. Reports each incomplete module to `warnings`, which may be
 * NULL. Returns false if out of memory; write errors are in `output`, and corruption in dlog_reader_error. */
bool listing_print_counters(struct output_buffer *output, struct dlog_reader *log,
                            struct counter_listing_sections sections,
                            const struct dlog_message_handler *warnings, struct dlog_error *error);

#endif
