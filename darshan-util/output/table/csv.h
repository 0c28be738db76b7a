/* The CSV format of the table writer (RFC 4180, with a header line). Control characters are escaped as \xHH,
 * and text that a spreadsheet would evaluate as a formula is prefixed with an apostrophe. */
#ifndef DARSHAN_UTIL_OUTPUT_TABLE_CSV_H
#define DARSHAN_UTIL_OUTPUT_TABLE_CSV_H

#include "darshan-util/output/table/table-writer.h"

extern const struct table_format table_csv_format;

#endif
