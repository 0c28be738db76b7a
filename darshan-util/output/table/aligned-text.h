/* The terminal format of the table writer: a header line and space-padded columns. Columns with numbers are
 * right-aligned, and control characters are escaped as \xHH. */
#ifndef DARSHAN_UTIL_OUTPUT_TABLE_ALIGNED_TEXT_H
#define DARSHAN_UTIL_OUTPUT_TABLE_ALIGNED_TEXT_H

#include "darshan-util/output/table/table-writer.h"

extern const struct table_format table_aligned_text_format;

#endif
