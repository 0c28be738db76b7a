/* Builds the analysis of one log. model/analysis.h describes the result. */
#ifndef DARSHAN_UTIL_ANALYSIS_ANALYZE_H
#define DARSHAN_UTIL_ANALYSIS_ANALYZE_H

#include <stddef.h>

struct analysis;
struct dlog_reader;

/* Each level includes the previous one. */
enum analysis_detail {
    ANALYSIS_BASIC,         /* totals, lists, coverage warnings and findings */
    ANALYSIS_WITH_TIMELINE, /* adds the timeline and the heat maps */
    ANALYSIS_WITH_TRACE,    /* adds the phases and plots of the trace */
};

/* Returns null if allocation fails. The result stays valid after `reader` is closed. If the log is corrupt,
 * the result covers its readable part; check dlog_reader_error afterwards. */
struct analysis *analysis_create(struct dlog_reader *reader, enum analysis_detail detail);

/* Like analysis_create, but also returns null as soon as the log's name table and the analysis together need
 * more than about `max_memory` bytes. */
struct analysis *analysis_create_with_limit(struct dlog_reader *reader, enum analysis_detail detail,
                                            size_t max_memory);

/* `analysis` may be null. */
void analysis_free(struct analysis *analysis);

#endif
