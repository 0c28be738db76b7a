/* The tab-separated line that darshan-parser and darshan-diff print for one counter: module, rank, record id,
 * counter name, value, file name, mount point and file system type. */
#ifndef DARSHAN_UTIL_OUTPUT_LISTING_COUNTER_LINE_H
#define DARSHAN_UTIL_OUTPUT_LISTING_COUNTER_LINE_H

#include "darshan-util/output/record-location.h"
#include "darshan-util/support/number.h"
#include "darshan-util/support/output-buffer.h"

/* The columns before and after the counter's name and value, formatted once for all lines of a record. */
struct counter_line_template {
    struct output_buffer *output;
    size_t prefix_size, suffix_size;
    char prefix[64 + DLOG_NUMBER_SIZE], suffix[OUTPUT_BUFFER_RESERVE_SIZE / 4];
};

/* `marker` is a short string that begins each line. */
void listing_init_line_template(struct counter_line_template *template, struct output_buffer *output,
                                const char *marker, enum dlog_region region, const dlog_word *record,
                                const struct record_location *location);

/* A dlog_field_visitor whose context is a struct counter_line_template. */
void listing_print_counter_line(const struct dlog_field *field, void *context);

/* Stores the value of `field` at `out`, escaped if it is text. Returns the end. */
char *listing_format_value(char *out, const struct dlog_field *field);

#endif
