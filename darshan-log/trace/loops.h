/* Compresses a process's events to a pattern of nested loops, one thread after another. */
#ifndef DARSHAN_LOG_TRACE_LOOPS_H
#define DARSHAN_LOG_TRACE_LOOPS_H

#include "darshan-log/trace/rows.h"

struct dlog_loop_compressor;

/* The pattern goes to `writer`. Returns null if allocation fails. */
struct dlog_loop_compressor *dlog_loop_compressor_create(struct dlog_row_writer *writer);
/* In `rows`, the times are start and end in microseconds, and `file` is an index into the file table. */
void dlog_loop_compressor_add(struct dlog_loop_compressor *loops, const struct dlog_row *rows,
                              size_t row_count);
/* Writes the pending nodes of the current thread's pattern, and begins the next thread. */
void dlog_loop_compressor_finish_thread(struct dlog_loop_compressor *loops);
void dlog_loop_compressor_free(struct dlog_loop_compressor *loops);

#endif
