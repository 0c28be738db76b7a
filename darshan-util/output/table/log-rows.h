/* Exports a log as one table, with a row for each record, traced call, non-empty heat map bin and Lustre
 * layout component. */
#ifndef DARSHAN_UTIL_OUTPUT_TABLE_LOG_ROWS_H
#define DARSHAN_UTIL_OUTPUT_TABLE_LOG_ROWS_H

#include "darshan-util/output/export-selection.h"
#include "darshan-util/output/table/table-writer.h"

/* Adds the columns to `writer`, which must have none yet, and writes the header and the rows. table_close
 * then reports any failure. Returns the number of events that the profiler dropped from the exported trace.
 */
uint64_t table_write_log(struct table_writer *writer, struct dlog_reader *log,
                         const struct export_selection *selection);

#endif
