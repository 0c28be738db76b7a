/* Encodes the members of the report's JSON document that can be long: the lists of file systems, directories,
 * processes and files. */
#ifndef DARSHAN_UTIL_OUTPUT_REPORT_JSON_LISTS_H
#define DARSHAN_UTIL_OUTPUT_REPORT_JSON_LISTS_H

#include "darshan-util/output/report/report.h"

#include <jansson.h>

/* Sets the four lists, and "omitted", the number of entries that each leaves out. Unless
 * `report->max_list_length` is set, the lists are truncated so that together they encode to about
 * `size_budget` bytes. Returns `document`, as the functions of json-values.h do. */
json_t *set_list_members(json_t *document, const struct report *report, size_t size_budget);

#endif
