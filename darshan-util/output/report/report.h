/* The input of every output format of the report: terminal.h, html.h and json-document.h. */
#ifndef DARSHAN_UTIL_OUTPUT_REPORT_REPORT_H
#define DARSHAN_UTIL_OUTPUT_REPORT_REPORT_H

#include "darshan-util/analysis/model/analysis.h"

struct report {
    const struct analysis *analysis;
    const char *log_name;
    const struct analysis *baseline; /* a run to compare with, or null */
    const char *baseline_log_name;
    size_t max_list_length; /* 0 selects the default of the output format */
};

#endif
