/* Prints the report as text. The caller checks `file` for write errors. */
#ifndef DARSHAN_UTIL_OUTPUT_REPORT_TERMINAL_H
#define DARSHAN_UTIL_OUTPUT_REPORT_TERMINAL_H

#include "darshan-util/output/report/report.h"
#include "darshan-util/output/report/terminal-writer.h"

/* Prints the full report, or the comparison if `report->baseline` is set. Returns false if allocation fails.
 */
bool report_print_text(FILE *file, const struct report *report, struct terminal_style style);

/* Prints the few lines that follow a job: the I/O time, the coverage warnings and the top findings. */
void report_print_summary(FILE *file, const struct report *report, struct terminal_style style);

#endif
