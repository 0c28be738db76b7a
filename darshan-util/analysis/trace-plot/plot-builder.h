/* Builds the plots and phases of a trace, in two passes over its events. The first pass finds the files with
 * the most I/O time, and their bounds. The second adds their transfers to the cells of a grid, whose cell
 * size doubles whenever a file has more non-empty cells than its limit. */
#ifndef DARSHAN_UTIL_ANALYSIS_TRACE_PLOT_PLOT_BUILDER_H
#define DARSHAN_UTIL_ANALYSIS_TRACE_PLOT_PLOT_BUILDER_H

#include "darshan-util/analysis/model/context.h"
#include "darshan-util/analysis/trace-plot/trace-plot.h"

/* Returns null if the log has no trace. */
struct analysis_trace *build_trace_plots(struct analysis_context *context);

#endif
