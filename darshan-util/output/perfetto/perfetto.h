/* Exports a log's trace as track events in Perfetto's protobuf format. Each rank is a process, and each call
 * is a slice nested in that of its parent call. Calls that overlap without nesting go on extra tracks of
 * their thread. */
#ifndef DARSHAN_UTIL_OUTPUT_PERFETTO_PERFETTO_H
#define DARSHAN_UTIL_OUTPUT_PERFETTO_PERFETTO_H

#include "darshan-util/output/export-selection.h"
#include "darshan-util/support/error.h"
#include "darshan-util/support/output-buffer.h"

/* Uses only the ranks and names of `selection`. Returns false if the log has no trace or memory runs out;
 * write errors are in `output`, and corruption in dlog_reader_error. */
bool perfetto_write_trace(struct output_buffer *output, struct dlog_reader *log,
                          const struct export_selection *selection, struct dlog_error *error);

#endif
