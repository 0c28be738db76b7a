/* Stores the trace in the state file while the job runs, so that it survives a kill as the counters do.
 *
 * Each thread appends unencoded rows to its own chunk, a struct dlog_trace_rows_block. A full chunk is
 * encoded as one item. The first 4 MiB of items are stored in blocks of the mapping, and later ones spill
 * into the file beyond the mapped range. The callers of these functions hold the process lock. */
#ifndef DARSHAN_RUNTIME_STORE_TRACE_BUFFER_H
#define DARSHAN_RUNTIME_STORE_TRACE_BUFFER_H

#include "darshan-runtime/process/process.h"
#include "darshan-runtime/process/startup.h"

/* Reads and writes are traced, by DXT or by the full trace. */
#define drt_is_tracing_transfers unlikely(drt_settings.trace_regions)
/* All other calls are traced too. */
#define drt_is_tracing_all_calls unlikely(drt_settings.trace)

/* The address space that the state file reserves for tracing, in addition to the budget for counters. */
enum { DRT_MAX_TRACE_ITEM_BYTES = 4 << 20, DRT_MAX_TRACE_CHUNK_BYTES = 64 << 20 };

/* Returns an empty chunk. If memory is exhausted, counts one dropped event and returns null. */
struct dlog_trace_rows_block *drt_create_trace_chunk(struct drt_process *process);
/* Encodes and stores the rows of `chunk`, and empties it. Rows that cannot be stored are counted as dropped.
 */
void drt_flush_trace_chunk(struct drt_process *process, struct dlog_trace_rows_block *chunk);
/* Adds the name of `record` to the trace before the record is evicted, because events refer to its id. */
void drt_store_trace_name(struct drt_process *process, const struct dlog_record *record);
/* Maps the spilled items, so that drt_get_state_file_view includes them. */
void drt_map_spilled_trace(struct drt_process *process);

#endif
