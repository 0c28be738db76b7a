#include "darshan-util/output/listing/layer-costs.h"

#include "darshan-log/base/macros.h"
#include "darshan-log/format/layers.h"
#include "darshan-util/analysis/analyze.h"
#include "darshan-util/analysis/model/analysis.h"

#include <inttypes.h>
#include <stdlib.h>

struct ranked_file {
    const struct analysis_file *file;
    double max_layer_seconds; /* the maximum time among the layers above POSIX */
};

static void print_amplification(struct output_buffer *output, double posix_bytes, double requested_bytes)
{
    if (requested_bytes > 0)
        output_buffer_printf(output, " %13.2fx", posix_bytes / requested_bytes);
    else
        output_buffer_printf(output, " %14s", "-");
}

/* `counters` is a LAYER record. */
static void print_layer(struct output_buffer *output, const struct dlog_io_layer_info *layer,
                        const dlog_word *counters, int64_t nprocs)
{
    output_buffer_printf(output, "  %-8s %12" PRId64 " %16" PRId64 " %16" PRId64 " %12.6f %12.6f",
                         layer->name, counters[LAYER_CALLS].i, counters[LAYER_BYTES_READ].i,
                         counters[LAYER_BYTES_WRITTEN].i, counters[LAYER_F_TIME].f,
                         counters[LAYER_F_OWN_TIME].f);
    if (layer->attribution_region) {
        double posix_bytes =
            (double)counters[LAYER_POSIX_BYTES_READ].i + (double)counters[LAYER_POSIX_BYTES_WRITTEN].i;
        print_amplification(output, posix_bytes,
                            (double)counters[LAYER_BYTES_READ].i + (double)counters[LAYER_BYTES_WRITTEN].i);
        output_buffer_printf(output, "  %" PRId64 " of %" PRId64, counters[LAYER_IO_RANKS].i, nprocs);
        if (posix_bytes > 0 && counters[LAYER_IO_RANKS].i > 1)
            output_buffer_printf(output, ", at most %.0f%% on one",
                                 100 * (double)counters[LAYER_MAX_RANK_POSIX_BYTES].i / posix_bytes);
    }
    output_buffer_printf(output, "\n");
}

/* `levels` is a LEVELS record, in which the four counters of each kind are adjacent. */
static void print_mpiio_levels(struct output_buffer *output, const dlog_word *levels)
{
    static const char *const names[] = {"independent, contiguous", "collective, contiguous",
                                        "independent, non-contiguous", "collective, non-contiguous"};
    const char *heading = "\n  MPI-IO level                         calls            bytes      POSIX bytes  "
                          "   time (s)  amplification\n";
    for (size_t level = 0; level < DLOG_ARRAY_LENGTH(names); level++) {
        const dlog_word *counters = levels + level;
        if (!counters[LEVELS_CALLS_0].i)
            continue;
        output_buffer_printf(output, "%s  %zu %-27s %12" PRId64 " %16" PRId64 " %16" PRId64 " %12.6f",
                             heading, level, names[level], counters[LEVELS_CALLS_0].i,
                             counters[LEVELS_BYTES_0].i, counters[LEVELS_POSIX_BYTES_0].i,
                             counters[LEVELS_F_TIME_0].f);
        print_amplification(output, (double)counters[LEVELS_POSIX_BYTES_0].i,
                            (double)counters[LEVELS_BYTES_0].i);
        output_buffer_printf(output, "\n");
        heading = "";
    }
    if (levels[LEVELS_CALLS_1].i || levels[LEVELS_CALLS_3].i)
        output_buffer_printf(
            output,
            "  exchange and waiting: %.6f s; a rank spent from %.6f to %.6f s in collective transfers\n",
            levels[LEVELS_F_EXCHANGE_TIME].f, levels[LEVELS_F_MIN_RANK_COLLECTIVE_TIME].f,
            levels[LEVELS_F_MAX_RANK_COLLECTIVE_TIME].f);
}

static void print_file(struct output_buffer *output, const struct analysis_file *file, int64_t nprocs)
{
    const struct analysis_attribution *attribution = file->attribution;
    output_buffer_print_escaped(output, "\n", *file->name ? file->name : "(no name)");
    output_buffer_printf(output,
                         "\n  layer           calls       bytes read    bytes written     time (s)      "
                         "own (s)  amplification  ranks doing I/O\n");
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++)
        if (attribution->layers[layer][LAYER_CALLS].i)
            print_layer(output, &dlog_io_layers[layer], attribution->layers[layer], nprocs);
    print_mpiio_levels(output, attribution->levels);
    if (attribution->hints && *attribution->hints) {
        output_buffer_print_escaped(output, "  hints: ", attribution->hints);
        output_buffer_printf(output, "\n");
    }
}

static double get_max_layer_seconds(const struct analysis_attribution *attribution)
{
    double seconds = 0;
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++)
        if (dlog_io_layers[layer].attribution_region)
            seconds = MAX(seconds, attribution->layers[layer][LAYER_F_TIME].f);
    return seconds;
}

static int compare_slowest_first(const void *left, const void *right)
{
    const struct ranked_file *a = left, *b = right;
    return DLOG_COMPARE(b->max_layer_seconds, a->max_layer_seconds)
               ?: DLOG_COMPARE(a->file->attribution->record_id, b->file->attribution->record_id);
}

/* Returns false if out of memory. */
static bool print_files(struct output_buffer *output, const struct analysis *analysis)
{
    struct ranked_file *files = calloc(analysis->file_count + 1, sizeof *files);
    if (!files)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < analysis->file_count; i++)
        if (analysis->files[i]->attribution)
            files[count++] = (struct ranked_file){analysis->files[i],
                                                  get_max_layer_seconds(analysis->files[i]->attribution)};
    qsort(files, count, sizeof *files, compare_slowest_first);
    output_buffer_printf(
        output,
        "# Costs by layer, summed over ranks, for the slowest file first. Time includes the layers below;\n"
        "# own time is exclusive of them. Amplification is POSIX bytes for each byte requested.\n");
    for (size_t i = 0; i < count; i++)
        print_file(output, files[i].file, analysis->job.nprocs);
    free(files);
    return true;
}

static bool has_layer_records(const struct dlog_reader *log)
{
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++) {
        enum dlog_region region = dlog_io_layers[layer].attribution_region;
        if (region && dlog_reader_region(log, region)->stored_size)
            return true;
    }
    return dlog_reader_region(log, DLOG_LEVELS)->stored_size;
}

bool listing_print_layer_costs(struct output_buffer *output, struct dlog_reader *log,
                               struct dlog_error *error)
{
    if (!has_layer_records(log)) {
        output_buffer_printf(output, "# no costs by layer: %s.\n",
                             dlog_reader_job(log)->has_trailer
                                 ? "the log records no HDF5, PnetCDF or MPI-IO call's cost"
                                 : "this log has no trailer");
        return true;
    }
    struct analysis *analysis = analysis_create(log, ANALYSIS_BASIC);
    bool ok = analysis && print_files(output, analysis);
    analysis_free(analysis);
    return ok || dlog_set_out_of_memory(error, "the analysis of the log");
}
