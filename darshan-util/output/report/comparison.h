/* Compares the analyses of two runs: their metrics, their findings, and the I/O times of their files. */
#ifndef DARSHAN_UTIL_OUTPUT_REPORT_COMPARISON_H
#define DARSHAN_UTIL_OUTPUT_REPORT_COMPARISON_H

#include "darshan-util/analysis/model/analysis.h"

enum change_unit { UNIT_SECONDS, UNIT_BYTES, UNIT_COUNT, UNIT_FRACTION, UNIT_BANDWIDTH };
enum change_preference { NO_PREFERENCE, LOWER_IS_BETTER, HIGHER_IS_BETTER };

struct change {
    const char *name; /* a metric's label, a finding's kind or a file's name */
    enum change_unit unit;
    enum change_preference preference;
    double baseline_value, current_value;
    const char *title; /* the finding's title; null for a metric or a file */
};

struct change_list {
    struct change *items;
    size_t count;
};

/* `findings` and `files` are sorted by the absolute change in seconds, descending. Names point into the
 * analyses or into `labels`. */
struct comparison {
    struct change_list metrics, findings, files;
    struct dlog_arena labels;
};

/* Returns false if allocation fails. Call comparison_free in either case. */
bool comparison_init(struct comparison *comparison, const struct analysis *baseline,
                     const struct analysis *current);
void comparison_free(struct comparison *comparison);

#endif
