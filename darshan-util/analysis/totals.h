/* Summarizes the records of one module exactly as upstream Darshan does, for the --total, --file and --perf
 * options of darshan-parser and for PyDarshan. */
#ifndef DARSHAN_UTIL_ANALYSIS_TOTALS_H
#define DARSHAN_UTIL_ANALYSIS_TOTALS_H

#include "darshan-log/base/hash-map.h"
#include "darshan-log/format/module-table.h"

enum dlog_file_class {
    DLOG_ALL_FILES,
    DLOG_READ_ONLY,
    DLOG_WRITE_ONLY,
    DLOG_READ_WRITE,
    DLOG_UNIQUE,
    DLOG_SHARED_BY_ALL,
    DLOG_SHARED_BY_SOME,
    DLOG_FILE_CLASSES
};

/* The layouts of dlog_file_totals and dlog_metrics are part of the ABI that PyDarshan expects. */
struct dlog_file_totals {
    int64_t file_count, bytes[2], max_bytes[2];
    int64_t max_offset_sum, max_offset; /* -1 for a module that records no offsets */
    int64_t process_count;              /* -1 means all processes */
};

struct dlog_metrics {
    int64_t total_bytes;
    /* The times of `slowest_rank` in the records that are not shared. */
    double slowest_io_seconds, slowest_transfer_seconds, slowest_meta_seconds;
    int slowest_rank;
    double shared_seconds, mib_per_second, seconds;
    struct dlog_file_totals classes[DLOG_FILE_CLASSES];
};

/* Flags that select what dlog_summary_add computes. */
enum dlog_summary_part { DLOG_TOTALS = 1, DLOG_FILES = 2, DLOG_PERFORMANCE = 4, DLOG_ALL_SUMMARY_PARTS = 7 };

struct dlog_summary {
    const struct dlog_module *module;
    unsigned parts;
    int64_t nprocs, record_count;
    bool is_single_file;                        /* all records so far have the same id */
    uint8_t last_value_indices[DLOG_MAX_WORDS]; /* the counters whose total is the value in the last record */
    size_t last_value_count;
    dlog_word total[DLOG_MAX_WORDS];
    struct dlog_metrics metrics;
    struct dlog_hash_map files, ranks;
};

/* Returns whether upstream Darshan summarizes this module. */
bool dlog_has_summary(enum dlog_region region);

/* `parts` is a combination of enum dlog_summary_part flags. */
void dlog_summary_init(struct dlog_summary *summary, enum dlog_region region, int64_t nprocs, unsigned parts);

/* Returns false if allocation fails. */
bool dlog_summary_add(struct dlog_summary *summary, const dlog_word *record);

/* Computes `summary->metrics`. More records can be added afterwards. */
void dlog_summary_compute_metrics(struct dlog_summary *summary);

void dlog_summary_free(struct dlog_summary *summary);

#endif
