/* The two JSON formats of the table writer. Each row is an object on a line of its own, without the members
 * that the row omits. Bytes that are not valid UTF-8 become the text \xHH. */
#ifndef DARSHAN_UTIL_OUTPUT_TABLE_JSON_OBJECTS_H
#define DARSHAN_UTIL_OUTPUT_TABLE_JSON_OBJECTS_H

#include "darshan-util/output/table/table-writer.h"

/* JSON Lines, in UTF-8. Text and numbers equal those of the CSV format: a control character also becomes
 * \xHH. It is encoded without Jansson, because a trace can have billions of rows. */
extern const struct table_format table_jsonl_format;

/* One JSON array, in ASCII. Control characters are preserved as JSON escapes, and real numbers have 15
 * significant digits. */
extern const struct table_format table_json_array_format;

#endif
