#include "darshan-util/analysis/trace-plot/phases.h"

enum {
    TIME_BIN_COUNT = 8192,
    MAX_PHASES = 100,
    /* An idle time separates two phases if it is at least the trace's duration divided by this. */
    IDLE_TIME_DIVISOR = 200,
    /* A shorter idle time is as likely to come from the CPU scheduler as from the job. */
    MIN_IDLE_MICROSECONDS = 1000,
};

/* Transfers are summed in time bins by their start time, and phases are built from the bins. */
struct phase_builder {
    int64_t start, end;
    int bin_width_log2;
    struct trace_phase bins[2][TIME_BIN_COUNT]; /* by direction; an empty bin has `end` 0 */
};

struct phase_builder *phase_builder_create(struct analysis_context *context, int64_t start, int64_t end)
{
    struct phase_builder *builder = context_allocate(context, sizeof *builder);
    builder->start = start;
    builder->end = end;
    while ((end - start) >> builder->bin_width_log2 >= TIME_BIN_COUNT)
        builder->bin_width_log2++;
    return builder;
}

static void merge_phase(struct trace_phase *target, const struct trace_phase *source)
{
    target->start = target->end ? min_int64(target->start, source->start) : source->start;
    target->end = max_int64(target->end, source->end);
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        add_saturating(&target->bytes[direction], source->bytes[direction]);
        target->transfers[direction] += source->transfers[direction];
    }
}

void phase_builder_add(struct phase_builder *builder, const struct plot_rect *transfer, bool is_counted)
{
    enum dlog_direction direction = plot_rect_get_direction(transfer);
    int64_t index = min_int64(max_int64(transfer->start - builder->start, 0) >> builder->bin_width_log2,
                              TIME_BIN_COUNT - 1);
    struct trace_phase *bin = &builder->bins[direction][index];
    bin->start = bin->end ? min_int64(bin->start, transfer->start) : transfer->start;
    bin->end = max_int64(bin->end, max_int64(transfer->end, 1));
    bin->transfers[direction] += is_counted;
    add_saturating(&bin->bytes[direction], is_counted ? transfer->bytes : 0);
}

/* Removes empty phases and merges those that are less than `min_idle_time` apart, in place. Returns the new
 * count. */
static size_t coalesce_phases(struct trace_phase *phases, size_t count, int64_t min_idle_time)
{
    size_t new_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!phases[i].end)
            continue;
        if (new_count && phases[i].start - phases[new_count - 1].end < min_idle_time)
            merge_phase(&phases[new_count - 1], &phases[i]);
        else
            phases[new_count++] = phases[i];
    }
    return new_count;
}

/* True if the overlap is at least half of the shorter phase. */
static bool has_majority_overlap(const struct trace_phase *a, const struct trace_phase *b)
{
    return 2 * (min_int64(a->end, b->end) - max_int64(a->start, b->start)) >=
           min_int64(a->end - a->start, b->end - b->start);
}

void phase_builder_finish(struct analysis_context *context, struct phase_builder *builder,
                          struct analysis_trace *trace)
{
    size_t counts[2] = {TIME_BIN_COUNT, TIME_BIN_COUNT}, positions[2] = {0};
    int64_t min_idle_time =
        max_int64((builder->end - builder->start) / IDLE_TIME_DIVISOR, MIN_IDLE_MICROSECONDS);
    for (; counts[DLOG_READ] + counts[DLOG_WRITE] > MAX_PHASES; min_idle_time *= 2)
        for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++)
            counts[direction] = coalesce_phases(builder->bins[direction], counts[direction], min_idle_time);

    /* Merge the read phases and the write phases into one list, ordered by start time. */
    trace->phases = context_allocate(context, MAX_PHASES * sizeof *trace->phases);
    const struct trace_phase *reads = builder->bins[DLOG_READ], *writes = builder->bins[DLOG_WRITE];
    while (positions[DLOG_READ] < counts[DLOG_READ] || positions[DLOG_WRITE] < counts[DLOG_WRITE]) {
        bool is_write_next = positions[DLOG_READ] == counts[DLOG_READ] ||
                             (positions[DLOG_WRITE] < counts[DLOG_WRITE] &&
                              writes[positions[DLOG_WRITE]].start < reads[positions[DLOG_READ]].start);
        const struct trace_phase *next =
            is_write_next ? &writes[positions[DLOG_WRITE]++] : &reads[positions[DLOG_READ]++];
        if (!sum_read_write(next->transfers))
            continue;
        if (!trace->phase_count || !has_majority_overlap(&trace->phases[trace->phase_count - 1], next))
            trace->phase_count++;
        merge_phase(&trace->phases[trace->phase_count - 1], next);
    }
}
