#include "darshan-log/format/heatmap.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/base/wrapping-add.h"

#include <string.h>

static void add_to_bin(int64_t *bin, int64_t bytes)
{
    *bin = dlog_add_with_wraparound(*bin, bytes);
}

static void double_bin_width(struct dlog_heatmap *map)
{
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        int64_t *bins = map->bins[direction];
        for (size_t i = 0; i < DLOG_HEATMAP_BIN_COUNT / 2; i++)
            bins[i] = dlog_add_with_wraparound(bins[2 * i], bins[2 * i + 1]);
        memset(bins + DLOG_HEATMAP_BIN_COUNT / 2, 0, DLOG_HEATMAP_BIN_COUNT / 2 * sizeof *bins);
    }
    map->doublings++;
}

/* Returns the index of the bin that contains `time_ns`, after widening the bins until one does. */
static int find_bin(struct dlog_heatmap *map, int64_t time_ns)
{
    while (time_ns / dlog_heatmap_get_bin_ns(map) >= DLOG_HEATMAP_BIN_COUNT &&
           map->doublings < DLOG_MAX_DOUBLINGS)
        double_bin_width(map);
    int64_t bin = time_ns / dlog_heatmap_get_bin_ns(map);
    return (int)DLOG_CLAMP(bin, 0, DLOG_HEATMAP_BIN_COUNT - 1);
}

int dlog_heatmap_add(struct dlog_heatmap *map, enum dlog_direction direction, int64_t start_ns,
                     int64_t end_ns, int64_t bytes)
{
    int last_bin = find_bin(map, end_ns);
    int64_t distributed_bytes = 0;
    for (int bin = start_ns < end_ns ? find_bin(map, start_ns) : last_bin; bin < last_bin; bin++) {
        int64_t elapsed_ns = (bin + 1) * dlog_heatmap_get_bin_ns(map) - start_ns;
        int64_t cumulative_bytes = (int64_t)((__int128)bytes * elapsed_ns / (end_ns - start_ns));
        add_to_bin(&map->bins[direction][bin], cumulative_bytes - distributed_bytes);
        distributed_bytes = cumulative_bytes;
    }
    add_to_bin(&map->bins[direction][last_bin], bytes - distributed_bytes);
    return last_bin;
}

/* Offsets and widths come from untrusted files. This limit keeps their sums from overflowing. */
static int64_t clamp_nanoseconds(double nanoseconds)
{
    const double max_ns = 2e18;
    return nanoseconds > 0 ? (int64_t)(MIN(nanoseconds, max_ns)) : 0;
}

/* A source bin that is more than 1.5 times as wide as the target's is distributed over several bins. Any
 * other goes to the bin of its midpoint, so that bins of equal width are not split between neighbors. */
static void add_bins(struct dlog_heatmap *target, enum dlog_direction direction, const int64_t *bins,
                     int64_t bin_count, double offset_ns, double width_ns)
{
    for (int64_t i = 0; i < bin_count; i++) {
        if (!bins[i])
            continue;
        double midpoint_ns = offset_ns + ((double)i + 0.5) * width_ns;
        double half_span_ns = width_ns > 1.5 * (double)dlog_heatmap_get_bin_ns(target) ? width_ns / 2 - 1 : 0;
        dlog_heatmap_add(target, direction, clamp_nanoseconds(midpoint_ns - half_span_ns),
                         clamp_nanoseconds(midpoint_ns + half_span_ns), bins[i]);
    }
}

static double get_elapsed_ns(int64_t from_ns, int64_t to_ns)
{
    return (double)((__int128)to_ns - from_ns);
}

void dlog_heatmap_merge(struct dlog_heatmap *target, const struct dlog_heatmap *source)
{
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++)
        add_bins(target, direction, source->bins[direction], DLOG_HEATMAP_BIN_COUNT,
                 get_elapsed_ns(target->origin_ns, source->origin_ns),
                 (double)dlog_heatmap_get_bin_ns(source));
}

void dlog_heatmap_merge_record(struct dlog_heatmap *target, const struct dlog_heatmap_record *record,
                               int64_t job_start_ns)
{
    const int64_t *bins = (const int64_t *)(record + 1);
    double offset_ns = get_elapsed_ns(target->origin_ns, job_start_ns),
           width_ns = record->bin_seconds * DLOG_NS_PER_SECOND;
    add_bins(target, DLOG_WRITE, bins, record->bins, offset_ns, width_ns);
    add_bins(target, DLOG_READ, bins + record->bins, record->bins, offset_ns, width_ns);
}

size_t dlog_heatmap_encode(const struct dlog_heatmap *map, int64_t run_time_ns,
                           struct dlog_heatmap_encoding *record)
{
    struct dlog_heatmap job_layout = {0};
    int bin_count = find_bin(&job_layout, run_time_ns - 1) + 1;
    int64_t nonzero_bits = 0;
    memset(record, 0, sizeof *record);
    record->header.bin_seconds = (double)dlog_heatmap_get_bin_ns(&job_layout) / DLOG_NS_PER_SECOND;
    record->header.bins = bin_count;
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        int64_t *bins = record->bins + (direction == DLOG_WRITE ? 0 : bin_count);
        for (int64_t i = 0; i < DLOG_HEATMAP_BIN_COUNT; i++) {
            int64_t bin = (i << map->doublings) >> job_layout.doublings;
            add_to_bin(&bins[MIN(bin, bin_count - 1)], map->bins[direction][i]);
            nonzero_bits |= map->bins[direction][i];
        }
    }
    return nonzero_bits ? sizeof record->header + 2 * sizeof *record->bins * bin_count : 0;
}
