/* Writes the exact or pattern trace of an anonymizer's log to the current region of a writer. Corruption is
 * reported through dlog_reader_error, and other failures through `writer->error`. */
#ifndef DARSHAN_UTIL_TRANSFORM_CONVERT_TRACE_H
#define DARSHAN_UTIL_TRANSFORM_CONVERT_TRACE_H

#include "darshan-log/build/writer.h"
#include "darshan-util/transform/anonymize.h"

/* Copies the EXACT or PATTERN section `region`, and anonymizes its file ids if names are anonymized. */
void dlog_convert_trace_section(struct dlog_writer *writer, const struct dlog_anonymizer *anonymizer,
                                enum dlog_region region);
/* Writes the transfers as records of the DXT `region`. `only_file` is the record id to select, or null. */
void dlog_convert_trace_to_dxt(struct dlog_writer *writer, const struct dlog_anonymizer *anonymizer,
                               enum dlog_region region, const uint64_t *only_file);

#endif
