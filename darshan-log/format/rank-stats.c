#include "darshan-log/format/rank-stats.h"
#include "darshan-log/format/merge.h"

enum extreme { FASTEST, SLOWEST };

struct extreme_indices {
    size_t rank, bytes, time;
};

static bool has_rank_extremes(const struct dlog_module *module)
{
    return module->indices.fastest_rank != 0;
}

static struct extreme_indices get_extreme_indices(const struct dlog_module *module, enum extreme extreme)
{
    size_t rank = module->indices.fastest_rank + 2 * extreme;
    return (struct extreme_indices){rank, rank + 1, module->indices.fastest_time + extreme};
}

static void copy_extreme(struct extreme_indices index, dlog_word *target, const dlog_word *source)
{
    target[index.rank] = source[index.rank];
    target[index.bytes] = source[index.bytes];
    target[index.time] = source[index.time];
}

void dlog_copy_rank_extremes(const struct dlog_module *module, dlog_word *target, const dlog_word *source)
{
    for (int extreme = FASTEST; has_rank_extremes(module) && extreme <= SLOWEST; extreme++)
        copy_extreme(get_extreme_indices(module, extreme), target, source);
}

void dlog_merge_rank_extremes(const struct dlog_module *module, dlog_word *target, const dlog_word *source)
{
    for (int extreme = FASTEST; has_rank_extremes(module) && extreme <= SLOWEST; extreme++) {
        struct extreme_indices index = get_extreme_indices(module, extreme);
        double source_time = source[index.time].f, target_time = target[index.time].f;
        if (extreme == SLOWEST ? source_time > target_time : source_time < target_time)
            copy_extreme(index, target, source);
    }
}

void dlog_clear_rank_extremes(const struct dlog_module *module, dlog_word *record)
{
    for (int extreme = FASTEST; has_rank_extremes(module) && extreme <= SLOWEST; extreme++) {
        struct extreme_indices index = get_extreme_indices(module, extreme);
        record[index.rank].i = record[index.bytes].i = -1;
        record[index.time].f = 0;
    }
}

void dlog_add_repeated_rank_stats(const struct dlog_module *module, dlog_word *target,
                                  const dlog_word *source)
{
    for (int extreme = FASTEST; has_rank_extremes(module) && extreme <= SLOWEST; extreme++) {
        struct extreme_indices index = get_extreme_indices(module, extreme);
        if (source[index.time].f > target[index.time].f)
            target[index.rank] = source[index.rank];
        target[index.bytes].u += source[index.bytes].u;
        target[index.time].f += source[index.time].f;
    }
    for (size_t i = 0; module->indices.variance && i < 2; i++)
        target[module->indices.variance + i].f += source[module->indices.variance + i].f;
}

void dlog_convert_to_shared_record(const struct dlog_module *module, dlog_word *record)
{
    for (int extreme = FASTEST; has_rank_extremes(module) && extreme <= SLOWEST; extreme++) {
        struct extreme_indices index = get_extreme_indices(module, extreme);
        record[index.rank] = record[DLOG_RANK];
        record[index.bytes].i = dlog_sum_record_bytes(module, record);
        record[index.time].f = dlog_sum_record_seconds(module, record);
    }
    if (module->indices.variance)
        record[module->indices.variance].f = record[module->indices.variance + 1].f = 0;
    record[DLOG_RANK].i = DLOG_SHARED_RANK;
}

struct population {
    double size, total, variance;
};

static double pool_variances(struct population a, struct population b)
{
    double size = a.size + b.size, mean_difference = a.total / a.size - b.total / b.size;
    return (a.variance * a.size + b.variance * b.size +
            mean_difference * mean_difference * a.size * b.size / size) /
           size;
}

void dlog_merge_shared_records(const struct dlog_module *module, dlog_word *target, int64_t target_rank_count,
                               const dlog_word *source, int64_t source_rank_count)
{
    dlog_merge_rank_extremes(module, target, source);
    if (module->indices.variance) {
        double target_size = (double)target_rank_count, source_size = (double)source_rank_count;
        size_t time = module->indices.variance, bytes = time + 1;
        target[time].f = pool_variances(
            (struct population){target_size, dlog_sum_record_seconds(module, target), target[time].f},
            (struct population){source_size, dlog_sum_record_seconds(module, source), source[time].f});
        target[bytes].f = pool_variances(
            (struct population){target_size, (double)dlog_sum_record_bytes(module, target), target[bytes].f},
            (struct population){source_size, (double)dlog_sum_record_bytes(module, source), source[bytes].f});
    }
    dlog_merge_records(module, target, source);
}
