#include "darshan-log/state-file/row-times.h"
#include "darshan-log/base/wrapping-add.h"
#include "darshan-log/trace/rows.h"

void dlog_convert_rows_from_ticks(const struct dlog_state_file *header, const struct dlog_row *source,
                                  struct dlog_row *target, size_t row_count)
{
    const struct dlog_clock_sample latest = header->latest_sample;
    double ticks = (double)latest.ticks - (double)header->first_sample.ticks;
    double elapsed_us = ((double)latest.monotonic_ns - (double)header->first_sample.monotonic_ns) / 1000;
    double us_per_tick = ticks > 0 && elapsed_us > 0 ? elapsed_us / ticks : 1e-3;
    for (size_t i = 0; i < row_count; i++) {
        double start =
            (double)dlog_add_with_wraparound(source[i].start, -(uint64_t)header->first_sample.ticks) *
            us_per_tick;
        double end = (double)dlog_add_with_wraparound(source[i].end, -(uint64_t)header->first_sample.ticks) *
                     us_per_tick;
        bool in_range = start > -9e18 && start <= end && end < 9e18;
        target[i] = source[i];
        target[i].start = in_range ? (int64_t)start : 0;
        target[i].end = in_range ? (int64_t)end : 0;
    }
    dlog_convert_rows_to_idle_times(target, row_count);
}
