/* darshan-parser: prints the counters of a log. */
#include "darshan-util/cli/bulk-output.h"
#include "darshan-util/cli/input.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/output/listing/counter-listing.h"
#include "darshan-util/output/listing/layer-costs.h"
#include "darshan-util/transform/unknown-data.h"

static struct counter_listing_sections sections;
static bool shows_all, shows_layers, allows_incomplete;

static int run_parser(int operand_count, char **operands)
{
    (void)operand_count;
    if (shows_all)
        sections.base_counters = sections.totals = sections.file_counts = sections.performance =
            allows_incomplete = true;
    bool has_other_sections =
        sections.totals || sections.file_counts || sections.performance || sections.trailer_counters;
    sections.base_counters |= !has_other_sections && !shows_layers;
    struct dlog_reader *log = cli_open_log(operands[0]);
    if (!log)
        return CLI_EXIT_FAILURE;
    struct output_buffer output;
    struct dlog_error error;
    bool ok = true;
    cli_begin_bulk_output(&output, stdout);
    if (sections.base_counters || has_other_sections)
        ok = listing_print_counters(&output, log, sections, allows_incomplete ? NULL : &cli_warning_handler,
                                    &error);
    if (ok && shows_layers)
        ok = listing_print_layer_costs(&output, log, &error);
    cli_end_bulk_output(&output, ok, &error);
    dlog_warn_of_omitted_modules(log, operands[0], &cli_warning_handler);
    dlog_warn_of_omitted_sections(log, operands[0], "this release does not know its layout",
                                  &cli_warning_handler);
    return cli_close_log(log, operands[0]);
}

const struct cli_command parser_command = {
    .name = "parser",
    .operands = "LOG",
    .summary = "print a log's counters as text",
    .description =
        "Prints one line for each counter of each record, with eight tab-separated columns: module, rank, "
        "record id, counter, value, file name, mount point and file system type. All other lines begin with "
        "# or total_. The options can be combined. LOG may be - for standard input.\n\n"
        "If the log is corrupt or truncated, the intact regions are printed, an error message names the "
        "corrupt region, and the exit status is 1.",
    .options =
        (const struct cli_option[]){
            {"base", NULL, "every counter of every record (the default)", &sections.base_counters},
            {"total", NULL, "each counter's total over all records", &sections.totals},
            {"file", NULL, "counts of read-only, write-only, read-write and shared files",
             &sections.file_counts},
            {"perf", NULL, "I/O time of the slowest rank, and aggregate bandwidth", &sections.performance},
            {"show-incomplete", NULL, "do not warn on stderr about modules with incomplete data",
             &allows_incomplete},
            {"all", NULL, "all of the above", &shows_all},
            {"trailer", NULL, "the trailer's counters: processes, metadata operations and I/O layers",
             &sections.trailer_counters},
            {"layers", NULL,
             "for each file, a table of the calls, bytes and time of HDF5, PnetCDF, MPI-IO and POSIX",
             &shows_layers},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .has_upstream_name = true,
    .run = run_parser,
};
