#include "darshan-log/format/merge.h"
#include "darshan-log/base/wrapping-add.h"
#include "darshan-log/format/top-values.h"

static void merge_top_values(struct dlog_top_value_indices list, dlog_word *target, const dlog_word *source)
{
    if (!list.width || !source[list.counts].i)
        return;
    struct dlog_candidates candidates;
    candidates.used = 0;
    dlog_candidates_add_record(&candidates, list, target);
    dlog_candidates_add_record(&candidates, list, source);
    dlog_candidates_select_top(&candidates, list, target);
}

/* Non-negative doubles have the same order as their bit patterns, so only addition depends on
 * `times_are_ticks`. */
static dlog_word merge_word(enum dlog_merge_rule rule, dlog_word a, dlog_word b, bool times_are_ticks)
{
    switch (rule) {
    case DLOG_TIME:
        if (!times_are_ticks)
            return (dlog_word){.f = a.f == -1 || b.f == -1 ? -1 : a.f + b.f};
        /* fall through */
    case DLOG_SUM:
        return (dlog_word){.i = a.i < 0 || b.i < 0 ? -1 : dlog_add_with_wraparound(a.i, b.i)};
    case DLOG_MAX:
    case DLOG_LONGEST:
    case DLOG_LAST:
        return b.i > a.i ? b : a;
    case DLOG_SHORTEST:
    case DLOG_FIRST:
        return a.i == 0 || (b.i > 0 && (a.i < 0 || b.i < a.i)) ? b : a;
    case DLOG_ANY:
    case DLOG_REFERENCE:
    case DLOG_TEXT:
        return a.i ? a : b;
    default:
        return a;
    }
}

static void merge_counters(const struct dlog_module *module, dlog_word *target, const dlog_word *source,
                           bool times_are_ticks)
{
    const struct dlog_counter_indices *indices = &module->indices;
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        int max_time = indices->max_time[direction];
        if (max_time && source[max_time].i > target[max_time].i)
            target[indices->max_time_size[direction]] = source[indices->max_time_size[direction]];
    }
    merge_top_values(indices->sizes, target, source);
    merge_top_values(indices->strides, target, source);
    for (uint32_t i = DLOG_FIRST_COUNTER; i < module->word_count; i++)
        if (source[i].i)
            target[i] = merge_word(module->counters[i].rule, target[i], source[i], times_are_ticks);
}

void dlog_merge_records(const struct dlog_module *module, dlog_word *target, const dlog_word *source)
{
    merge_counters(module, target, source, false);
}

void dlog_merge_tick_records(const struct dlog_module *module, dlog_word *target, const dlog_word *source)
{
    merge_counters(module, target, source, true);
}

void dlog_shift_timestamps(const struct dlog_module *module, dlog_word *record, double seconds)
{
    for (uint32_t i = DLOG_FIRST_COUNTER; i < module->word_count; i++)
        if (dlog_is_timestamp_rule(module->counters[i].rule) && record[i].f > 0)
            record[i].f += seconds;
}
