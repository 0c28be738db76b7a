/* The parts of a log that an export includes: modules, ranks and file names. */
#ifndef DARSHAN_UTIL_OUTPUT_EXPORT_SELECTION_H
#define DARSHAN_UTIL_OUTPUT_EXPORT_SELECTION_H

#include "darshan-log/base/rank-range.h"
#include "darshan-util/include/darshan-reader.h"

#include <regex.h>

struct export_selection {
    bool includes_job;
    bool includes_region[DLOG_REGIONS];
    bool includes_events; /* the exact or pattern trace */
    struct dlog_rank_interval *rank_ranges;
    size_t rank_range_count; /* 0 selects all ranks */
    regex_t *name_patterns;
    size_t name_pattern_count; /* 0 selects all names */
};

bool export_includes_rank(const struct export_selection *selection, int64_t rank);
bool export_includes_name(const struct export_selection *selection, const char *name);

#endif
