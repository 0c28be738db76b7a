/* Divides a trace into I/O phases. A phase is an interval of reads, or of writes, without a long idle time. A
 * read phase and a write phase that mostly overlap are merged. */
#ifndef DARSHAN_UTIL_ANALYSIS_TRACE_PLOT_PHASES_H
#define DARSHAN_UTIL_ANALYSIS_TRACE_PLOT_PHASES_H

#include "darshan-util/analysis/model/context.h"
#include "darshan-util/analysis/trace-plot/trace-plot.h"

struct phase_builder;

/* `start` and `end` enclose all transfers of the trace. The builder is allocated in the arena. */
struct phase_builder *phase_builder_create(struct analysis_context *context, int64_t start, int64_t end);

/* If `is_counted` is false the transfer extends a phase, but does not add to its bytes or transfers. That is
 * for library calls, whose lower-layer calls are counted instead. */
void phase_builder_add(struct phase_builder *builder, const struct plot_rect *transfer, bool is_counted);

/* Sets `trace->phases` and `trace->phase_count`. */
void phase_builder_finish(struct analysis_context *context, struct phase_builder *builder,
                          struct analysis_trace *trace);

#endif
