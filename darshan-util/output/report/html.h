/* Writes the report as one self-contained HTML page: the style sheet, the JSON document, and the scripts that
 * render it. */
#ifndef DARSHAN_UTIL_OUTPUT_REPORT_HTML_H
#define DARSHAN_UTIL_OUTPUT_REPORT_HTML_H

#include <stdbool.h>
#include <stdio.h>

struct report;

/* Returns false if allocation or a write fails; ferror(file) distinguishes the two. */
bool report_write_html(FILE *file, const struct report *report);

#endif
