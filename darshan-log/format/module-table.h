/* The table of modules: the name, record version and counters of each region of a log. */
#ifndef DARSHAN_LOG_FORMAT_MODULE_TABLE_H
#define DARSHAN_LOG_FORMAT_MODULE_TABLE_H

#include "darshan-log/counters.h"
#include "darshan-log/format.h"

#include <stdbool.h>
#include <stddef.h>

/* How two values of a counter are merged. The rule also determines the counter's type. */
enum dlog_merge_rule {
    DLOG_SUM,          /* the sum, or -1 (not measured) if either value is -1 */
    DLOG_MAX,          /* the larger value */
    DLOG_ANY,          /* a property of the file: the first nonzero value */
    DLOG_REFERENCE,    /* an unsigned record id: the first nonzero value */
    DLOG_TEXT,         /* the id of a name entry: the first nonzero value */
    DLOG_PAIRED,       /* the value from the record whose associated LONGEST counter is larger */
    DLOG_TALLY,        /* part of a list of the four most frequent values */
    DLOG_RANK_INTEGER, /* compares the ranks of a shared record; see rank-stats.h */
    /* Counters with the following rules are doubles. */
    DLOG_RANK_REAL,
    DLOG_TIME,     /* seconds: the sum */
    DLOG_SHORTEST, /* seconds: the smallest nonzero value */
    DLOG_LONGEST,  /* seconds: the largest value */
    DLOG_FIRST,    /* seconds since the job's start: the earliest nonzero value */
    DLOG_LAST,     /* seconds since the job's start: the latest value */
};

/* The strings are arrays because pointers would need relocations at every process start. */
struct dlog_counter {
    enum dlog_merge_rule rule;
    uint8_t name_length;
    char name[59], description[112];
};

enum { DLOG_TOP_VALUE_COUNT = 4, DLOG_SHAPE_WORDS = 11, DLOG_SIZE_BIN_COUNT = 10, DLOG_MAX_WORDS = 160 };

/* Locates a list of the DLOG_TOP_VALUE_COUNT most frequent values in a record. */
struct dlog_top_value_indices {
    uint8_t values; /* word index of the first value */
    uint8_t counts; /* word index of the first count */
    uint8_t width;  /* words in each value; 0 if the module has no such list */
};

/* The word indices of the counters that module-independent code needs, or 0 where the module has no such
 * counter. Arrays of two are indexed by enum dlog_direction, except `opens` and `syncs`. */
struct dlog_counter_indices {
    uint8_t bytes[2], time[2], meta_time;
    uint8_t first_timestamp[2],
        last_timestamp[2]; /* timestamps of the start of the first transfer and the end of the last */
    uint8_t max_time[2], max_time_size[2]; /* duration and size of the slowest transfer */
    uint8_t size_bins[2], max_byte[2], switches;
    uint8_t fastest_rank; /* followed by its bytes, the slowest rank, and that rank's bytes */
    uint8_t fastest_time; /* followed by the slowest rank's time */
    uint8_t variance;     /* variance of the ranks' times; followed by the variance of their bytes */
    struct dlog_top_value_indices sizes, strides;
    /* Read and write counts; only in modules that have a single counter for each direction. */
    uint8_t transfers[2];
    uint8_t opens[2];      /* the sum of these counters is the number of opens */
    uint8_t syncs[2];      /* the sum of these counters is the number of syncs or flushes */
    uint8_t collective[4]; /* the sum of these counters is the number of collective transfers */
    uint8_t stats, seeks;
    uint8_t file_id;   /* in a dataset's record: the record id of the file that contains it */
    uint8_t wait_time; /* seconds spent waiting for non-blocking transfers */
};

struct dlog_module {
    const char *name; /* the module's name; null for an unassigned id */
    uint32_t version; /* the record version that this release writes */
    /* Words in a record, including id and rank; 0 if the records are not plain counters. */
    uint32_t word_count;
    uint32_t extra_bytes;                /* size of the fixed-size data after the counters */
    const struct dlog_counter *counters; /* the counter definitions, indexed by word index */
    struct dlog_counter_indices indices;
};

extern const struct dlog_module dlog_modules[DLOG_REGIONS];

static inline bool dlog_is_real_rule(enum dlog_merge_rule rule)
{
    return rule >= DLOG_RANK_REAL;
}

static inline bool dlog_is_timestamp_rule(enum dlog_merge_rule rule)
{
    return rule >= DLOG_FIRST;
}

static inline size_t dlog_get_record_size(const struct dlog_module *module)
{
    return module->word_count * sizeof(dlog_word) + module->extra_bytes;
}

/* Returns the bytes read plus the bytes written of one record. */
int64_t dlog_sum_record_bytes(const struct dlog_module *module, const dlog_word *record);
/* Returns the sum of the read, write and metadata time of one record. */
double dlog_sum_record_seconds(const struct dlog_module *module, const dlog_word *record);

#endif
