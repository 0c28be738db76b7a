/* Converts a counter record of any layer to one common form. A log can contain any value, so all values are
 * clamped to valid ranges. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_NORMALIZE_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_NORMALIZE_H

#include "darshan-util/analysis/model/context.h"

struct normalized_record {
    const dlog_word *words; /* the record as it is in the log */
    const struct dlog_counter_indices *indices;
    bool is_shared;
    int64_t bytes[2], transfers[2];
    double seconds[ANALYSIS_OPERATION_TYPES], total_seconds;
    struct analysis_rank_io slowest, fastest;
};

struct normalized_record normalize_record(const struct analysis_context *context, enum dlog_region region,
                                          const dlog_word *words);

/* In the functions below, an index of 0 means that the module has no such counter, and yields 0. */

static inline int64_t get_clamped_count(const dlog_word *words, int index)
{
    return index ? clamp_count(words[index].i) : 0;
}

static inline double get_clamped_seconds(const dlog_word *words, int index)
{
    return index ? sanitize_seconds(words[index].f) : 0;
}

static inline int64_t sum_counters(const dlog_word *words, const uint8_t *indices, int index_count)
{
    int64_t total = 0;
    while (index_count--)
        add_saturating(&total, get_clamped_count(words, indices[index_count]));
    return total;
}

static inline int64_t sum_size_bins(const dlog_word *words, int first_index, int bin_count)
{
    int64_t total = 0;
    for (int bin = 0; first_index && bin < bin_count; bin++)
        add_saturating(&total, words[first_index + bin].i);
    return total;
}

#endif
