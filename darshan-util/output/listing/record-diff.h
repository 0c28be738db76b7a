/* Prints the counters in which two records of one module differ. */
#ifndef DARSHAN_UTIL_OUTPUT_LISTING_RECORD_DIFF_H
#define DARSHAN_UTIL_OUTPUT_LISTING_RECORD_DIFF_H

#include "darshan-util/include/darshan-reader.h"
#include "darshan-util/support/output-buffer.h"

struct diff_record {
    struct dlog_reader *log;
    const dlog_word *words; /* NULL if this log does not have the record */
    size_t size;
};

/* Buffers that are reused from one pair of records to the next. */
struct record_differ;

enum record_diff_result { RECORDS_EQUAL, RECORDS_DIFFER, RECORD_DIFF_OUT_OF_MEMORY };

/* Returns NULL if out of memory. */
struct record_differ *record_differ_create(struct output_buffer *output);
void record_differ_destroy(struct record_differ *differ);

/* Prints the differing fields of `old` with "- " and those of `new` with "+ ". If there are any and
 * `starts_paragraph` is set, an empty line precedes them. */
enum record_diff_result record_differ_print(struct record_differ *differ, enum dlog_region region,
                                            struct diff_record old, struct diff_record new,
                                            bool starts_paragraph);

#endif
