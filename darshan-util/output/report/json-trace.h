/* Encodes the "trace" member of the report's JSON document. */
#ifndef DARSHAN_UTIL_OUTPUT_REPORT_JSON_TRACE_H
#define DARSHAN_UTIL_OUTPUT_REPORT_JSON_TRACE_H

#include "darshan-util/analysis/trace-plot/trace-plot.h"

#include <jansson.h>

/* A null `trace` becomes JSON null. */
json_t *encode_trace(const struct analysis_trace *trace);

#endif
