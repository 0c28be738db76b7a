#include "darshan-util/reader/upgrade.h"
#include "darshan-log/base/macros.h"

/* Consecutive counters of an old record that are also consecutive in the current version. */
struct counter_range {
    uint8_t first; /* the index in the current record, or 0 if these counters were removed */
    uint8_t count;
};

struct dlog_old_layout {
    enum dlog_region region;
    uint32_t version;
    struct counter_range ranges[10]; /* the counters after the id and the rank, in stored order */
    bool (*finish_upgrade)(const dlog_word *old_record,
                           dlog_word *record); /* optional hook; returns false to skip the record */
};

/* POSIX version 1 also counted stdio streams, whose bytes cannot be separated from those of POSIX calls. */
static bool reject_stdio_record(const dlog_word *old_record, dlog_word *record)
{
    enum { POSIX_V1_FOPENS = DLOG_FIRST_COUNTER + 6 };
    (void)record;
    return old_record[POSIX_V1_FOPENS].i <= 0;
}

/* The old versions count independent and collective opens separately. */
static bool sum_pnetcdf_opens(const dlog_word *old_record, dlog_word *record)
{
    record[PNETCDF_FILE_OPENS].u = old_record[DLOG_FIRST_COUNTER].u + old_record[DLOG_FIRST_COUNTER + 1].u;
    return true;
}

// clang-format off
#define RANGE(first, last) {first, last - first + 1}
#define SINGLE(counter) {counter, 1}
#define REMOVED(count) {0, count}
#define ALL_FROM(MODULE, first) RANGE(MODULE##_##first, MODULE##_WORDS - 1)
/* Like ALL_FROM, for the versions without F_CLOSE_START_TIMESTAMP and F_OPEN_END_TIMESTAMP. */
#define OLD_TIMESTAMPS_FROM(MODULE, first) \
    RANGE(MODULE##_##first, MODULE##_F_WRITE_START_TIMESTAMP), ALL_FROM(MODULE, F_READ_END_TIMESTAMP)
#define TWO_TIMESTAMPS(MODULE) SINGLE(MODULE##_F_OPEN_START_TIMESTAMP), SINGLE(MODULE##_F_CLOSE_END_TIMESTAMP)
#define FOUR_TIMESTAMPS(MODULE) {MODULE##_F_OPEN_START_TIMESTAMP, 2}, {MODULE##_F_OPEN_END_TIMESTAMP, 2}

static const struct dlog_old_layout old_layouts[] = {
    {DLOG_POSIX, 1, {SINGLE(POSIX_OPENS), RANGE(POSIX_READS, POSIX_MMAPS), REMOVED(4),
                     RANGE(POSIX_FSYNCS, POSIX_FDSYNCS), OLD_TIMESTAMPS_FROM(POSIX, MODE)}, reject_stdio_record},
    {DLOG_POSIX, 2, {SINGLE(POSIX_OPENS), RANGE(POSIX_READS, POSIX_FDSYNCS), OLD_TIMESTAMPS_FROM(POSIX, MODE)}},
    {DLOG_POSIX, 3, {SINGLE(POSIX_OPENS), RANGE(POSIX_READS, POSIX_FDSYNCS), ALL_FROM(POSIX, MODE)}},
    {DLOG_MPIIO, 1, {OLD_TIMESTAMPS_FROM(MPIIO, INDEP_OPENS)}},
    {DLOG_MPIIO, 2, {OLD_TIMESTAMPS_FROM(MPIIO, INDEP_OPENS)}},
    {DLOG_STDIO, 1, {SINGLE(STDIO_OPENS), ALL_FROM(STDIO, READS)}},
    {DLOG_H5F, 1, {SINGLE(H5F_OPENS), TWO_TIMESTAMPS(H5F)}},
    {DLOG_H5F, 2, {SINGLE(H5F_OPENS), FOUR_TIMESTAMPS(H5F)}},
    {DLOG_H5D, 1, {ALL_FROM(H5D, OPENS)}},
    {DLOG_PNETCDF_FILE, 1, {REMOVED(2), TWO_TIMESTAMPS(PNETCDF_FILE)}, sum_pnetcdf_opens},
    {DLOG_PNETCDF_FILE, 2, {REMOVED(2), FOUR_TIMESTAMPS(PNETCDF_FILE)}, sum_pnetcdf_opens},
    {DLOG_BGQ, 1, {REMOVED(1), ALL_FROM(BGQ, CSJOBID)}},
};
// clang-format on

const struct dlog_old_layout *dlog_find_old_layout(enum dlog_region region, uint32_t version)
{
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(old_layouts); i++)
        if (old_layouts[i].region == region && old_layouts[i].version == version)
            return &old_layouts[i];
    return NULL;
}

size_t dlog_count_old_record_words(const struct dlog_old_layout *layout)
{
    size_t word_count = DLOG_FIRST_COUNTER;
    for (const struct counter_range *range = layout->ranges; range->count; range++)
        word_count += range->count;
    return word_count;
}

bool dlog_upgrade_record(const struct dlog_old_layout *layout, const dlog_word *old_record, dlog_word *record)
{
    const struct dlog_module *module = dlog_get_record_layout(layout->region);
    record[DLOG_ID] = old_record[DLOG_ID];
    record[DLOG_RANK] = old_record[DLOG_RANK];
    for (uint32_t i = DLOG_FIRST_COUNTER; i < module->word_count; i++) {
        enum dlog_merge_rule rule = module->counters[i].rule;
        record[i] = dlog_is_real_rule(rule) ? (dlog_word){.f = -1}
                                            : (dlog_word){.i = rule == DLOG_REFERENCE ? 0 : -1};
    }
    const dlog_word *old_counters = old_record + DLOG_FIRST_COUNTER;
    for (const struct counter_range *range = layout->ranges; range->count; old_counters += range++->count)
        for (int i = 0; range->first && i < range->count; i++)
            record[range->first + i] = old_counters[i];
    return !layout->finish_upgrade || layout->finish_upgrade(old_record, record);
}
