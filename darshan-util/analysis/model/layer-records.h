/* Adds the counter records of each layer to the totals of the layer, the files and the ranks.
 *
 * The caller adds the trailer's records first, and then the layers from the top of the stack down. That order
 * allows a lower layer to recognize time that a higher layer already includes. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_LAYER_RECORDS_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_LAYER_RECORDS_H

#include "darshan-util/analysis/model/context.h"

/* Must be called before the first record of `region`, which is the file or dataset region of `layer`. */
void begin_layer_region(struct analysis_context *context, enum dlog_region region, enum dlog_io_layer layer);

void add_layer_record(struct analysis_context *context, enum dlog_region region, const dlog_word *words);

#endif
