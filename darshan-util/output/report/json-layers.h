/* Encodes the per-layer totals of the report's JSON document. */
#ifndef DARSHAN_UTIL_OUTPUT_REPORT_JSON_LAYERS_H
#define DARSHAN_UTIL_OUTPUT_REPORT_JSON_LAYERS_H

#include "darshan-util/analysis/model/analysis.h"

#include <jansson.h>

/* Sets "layers", "metadata_calls" and "mpiio_levels". Returns `document`, as the functions of json-values.h
 * do. */
json_t *set_layer_members(json_t *document, const struct analysis *analysis);

#endif
