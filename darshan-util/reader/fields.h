/* Presents a record of any module as a list of named values, for printing, comparing and exporting. */
#ifndef DARSHAN_UTIL_READER_FIELDS_H
#define DARSHAN_UTIL_READER_FIELDS_H

#include "darshan-util/include/darshan-reader.h"

/* Like dlog_reader_fields, but skips each counter that has the same value in `baseline`. `baseline` is null
 * or a record of the same `size`. */
void dlog_reader_visit_changed_fields(struct dlog_reader *log, enum dlog_region region,
                                      const dlog_word *record, size_t size, const dlog_word *baseline,
                                      dlog_field_visitor *visit, void *context);

#endif
