#include "darshan-util/output/listing/counter-listing.h"

#include "darshan-util/analysis/totals.h"
#include "darshan-util/output/listing/counter-line.h"
#include "darshan-util/output/listing/preamble.h"
#include "darshan-util/reader/layouts.h"

#include <inttypes.h>

#define DOTTED_RULE "# ...........................\n"

enum { BANNER_WIDTH = 55 };

struct counter_listing {
    struct output_buffer *output;
    struct dlog_reader *log;
    struct counter_listing_sections sections;
    const struct dlog_message_handler *warnings;
    struct counter_line_template *line_template;
};

static void print_column_descriptions(struct output_buffer *output)
{
    output_buffer_printf(
        output, "\n# description of columns:\n"
                "#   <module>: the interface that was used.\n"
                "#   <rank>: the process; -1 is the sum over all of them, for a file that all used.\n"
                "#   <record id>: a hash of the name, the same in every module.\n"
                "#   <counter> and <value>: see each module's list; -1 means not measured.\n"
                "#   <file name>: control characters, and bytes that are not UTF-8, are shown as \\xHH.\n"
                "#   <mount pt> and <fs type>: the file system that holds the file.\n");
}

static void print_counter_descriptions(struct output_buffer *output, enum dlog_region region)
{
    const struct dlog_module *module = dlog_get_record_layout(region);
    if (!module->word_count || module->word_count > DLOG_MAX_WORDS)
        return;
    output_buffer_printf(output,
                         "\n# description of %s counters (timestamps are seconds since the job began):\n",
                         module->name);
    for (uint32_t i = DLOG_FIRST_COUNTER; i < module->word_count; i++) {
        char *out = stpcpy(stpcpy(output_buffer_reserve(output), "#   "), module->counters[i].name);
        output_buffer_commit(output,
                             stpcpy(stpcpy(stpcpy(out, ": "), module->counters[i].description), "\n"));
    }
}

static void print_total_line(const struct dlog_field *field, void *output)
{
    char *out = stpcpy(stpcpy(stpcpy(output_buffer_reserve(output), "total_"), field->name), ": ");
    output_buffer_commit(output, stpcpy(listing_format_value(out, field), "\n"));
}

/* Sums are unsigned, because a corrupt log can overflow them. */
static void print_file_class(struct output_buffer *output, const char *label,
                             const struct dlog_file_totals *totals)
{
    output_buffer_printf(output, "# %s: %" PRId64 " %" PRId64 " %" PRId64 "\n", label, totals->file_count,
                         (int64_t)((uint64_t)totals->bytes[DLOG_READ] + totals->bytes[DLOG_WRITE]),
                         totals->max_offset);
}

static void print_file_counts(struct output_buffer *output, const struct dlog_metrics *metrics)
{
    static const char *const labels[] = {"total", "read_only", "write_only", "read_write", "unique"};
    output_buffer_printf(
        output, "\n# Total file counts\n# -----\n"
                "# Files that were only read, only written or both; that one rank used, or several.\n"
                "# The offset is the highest that was read or written, or -1 in a module without offsets.\n"
                "\n# <file_type> <file_count> <total_bytes> <max_byte_offset>\n");
    for (int file_class = DLOG_ALL_FILES; file_class <= DLOG_UNIQUE; file_class++)
        print_file_class(output, labels[file_class], &metrics->classes[file_class]);
    struct dlog_file_totals shared = metrics->classes[DLOG_SHARED_BY_ALL];
    const struct dlog_file_totals *partly_shared = &metrics->classes[DLOG_SHARED_BY_SOME];
    if (partly_shared->file_count && (!shared.file_count || partly_shared->max_offset > shared.max_offset))
        shared.max_offset = partly_shared->max_offset;
    shared.file_count += partly_shared->file_count;
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++)
        shared.bytes[direction] =
            (int64_t)((uint64_t)shared.bytes[direction] + partly_shared->bytes[direction]);
    print_file_class(output, "shared", &shared);
}

static void print_performance(struct output_buffer *output, const struct dlog_metrics *metrics)
{
    output_buffer_printf(
        output,
        "\n# performance\n# -----------\n# total_bytes: %" PRId64 "\n#\n"
        "# I/O timing for unique files (seconds):\n" DOTTED_RULE "# unique files: slowest_rank_io_time: %f\n"
        "# unique files: slowest_rank_meta_only_time: %f\n# unique files: slowest_rank_rw_only_time: %f\n"
        "# unique files: slowest_rank: %d\n#\n"
        "# I/O timing for shared files (seconds):\n" DOTTED_RULE "# shared files: time_by_slowest: %f\n#\n"
        "# Aggregate performance, including both shared and unique files:\n" DOTTED_RULE
        "# agg_time_by_slowest: %f # seconds\n# agg_perf_by_slowest: %f # MiB/s\n",
        metrics->total_bytes, metrics->slowest_io_seconds, metrics->slowest_meta_seconds,
        metrics->slowest_transfer_seconds, metrics->slowest_rank, metrics->shared_seconds, metrics->seconds,
        metrics->mib_per_second);
}

static void print_summary(const struct counter_listing *listing, enum dlog_region region,
                          struct dlog_summary *summary)
{
    dlog_summary_compute_metrics(summary);
    if (listing->sections.totals) {
        output_buffer_printf(listing->output, "\n");
        dlog_reader_fields(listing->log, region, summary->total, dlog_get_record_size(summary->module),
                           print_total_line, listing->output);
    }
    if (listing->sections.file_counts)
        print_file_counts(listing->output, &summary->metrics);
    if (listing->sections.performance)
        print_performance(listing->output, &summary->metrics);
}

static void print_record(const struct counter_listing *listing, enum dlog_region region,
                         const dlog_word *record)
{
    struct record_location location;
    get_record_location(&location, listing->log, region, record);
    listing_init_line_template(listing->line_template, listing->output, "", region, record, &location);
    dlog_reader_fields(listing->log, region, record, dlog_reader_record_size(listing->log),
                       listing_print_counter_line, listing->line_template);
}

/* `summary_parts` is a mask of enum dlog_summary_part. Returns false if out of memory. */
static bool print_module(const struct counter_listing *listing, enum dlog_region region, bool prints_records,
                         unsigned summary_parts)
{
    struct output_buffer *output = listing->output;
    struct dlog_reader *log = listing->log;
    struct dlog_summary summary;
    dlog_summary_init(&summary, region, dlog_reader_job(log)->nprocs, summary_parts);
    listing_print_module_banner(output, region, BANNER_WIDTH);
    listing_print_partial_warning(output, log, region, listing->warnings);
    dlog_reader_select(log, region);
    const dlog_word *record = dlog_reader_next(log);
    if (record && (prints_records || listing->sections.totals))
        print_counter_descriptions(output, region);
    if (record && prints_records)
        output_buffer_printf(
            output,
            "\n#<module>\t<rank>\t<record id>\t<counter>\t<value>\t<file name>\t<mount pt>\t<fs type>\n");
    bool ok = true;
    for (; record && ok && !output->error; record = dlog_reader_next(log)) {
        if (prints_records)
            print_record(listing, region, record);
        ok = !summary_parts || dlog_summary_add(&summary, record);
    }
    if (ok && summary.record_count)
        print_summary(listing, region, &summary);
    dlog_summary_free(&summary);
    return ok;
}

static bool print_modules(const struct counter_listing *listing)
{
    const struct counter_listing_sections *sections = &listing->sections;
    unsigned requested_parts = (sections->totals ? DLOG_TOTALS : 0) |
                               (sections->file_counts ? DLOG_FILES : 0) |
                               (sections->performance ? DLOG_PERFORMANCE : 0);
    bool has_modules = false;
    for (int region = 0; region < DLOG_REGIONS; region++) {
        const struct dlog_region_info *info = dlog_reader_region(listing->log, region);
        if (!dlog_region_has_records(region) || (!info->stored_size && !info->partial))
            continue;
        has_modules = true;
        bool prints_records = region < DLOG_SLOTS
                                  ? sections->base_counters && !dlog_is_dxt_region(region)
                                  : sections->trailer_counters && dlog_modules[region].word_count;
        unsigned summary_parts = dlog_has_summary(region) ? requested_parts : 0;
        if ((prints_records || summary_parts) &&
            !print_module(listing, region, prints_records, summary_parts))
            return false;
    }
    if (!has_modules)
        output_buffer_printf(listing->output, "\n# no module data available.\n");
    if (sections->trailer_counters && !dlog_reader_job(listing->log)->has_trailer)
        output_buffer_printf(listing->output, "\n# this log has no trailer.\n");
    return true;
}

bool listing_print_counters(struct output_buffer *output, struct dlog_reader *log,
                            struct counter_listing_sections sections,
                            const struct dlog_message_handler *warnings, struct dlog_error *error)
{
    struct counter_line_template line_template;
    listing_print_preamble(output, log);
    if (sections.base_counters || sections.trailer_counters)
        print_column_descriptions(output);
    return print_modules(&(struct counter_listing){output, log, sections, warnings, &line_template}) ||
           dlog_set_out_of_memory(error, "the per-file and per-rank totals");
}
