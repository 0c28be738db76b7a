/* Encodes the report as one JSON document, which is also the data of the HTML page. docs/report.md has the
 * schema. */
#ifndef DARSHAN_UTIL_OUTPUT_REPORT_JSON_DOCUMENT_H
#define DARSHAN_UTIL_OUTPUT_REPORT_JSON_DOCUMENT_H

#include "darshan-util/output/report/report.h"

#include <stdio.h>

/* Returns compact ASCII text, which the caller frees, or null if allocation fails. */
char *report_format_json(const struct report *report);

/* Returns false if allocation or a write fails; ferror(file) distinguishes the two. */
bool report_write_json(FILE *file, const struct report *report);

#endif
