/* darshan export: parses the selection options and chooses the output format. */
#include "darshan-util/cli/bulk-output.h"
#include "darshan-util/cli/input.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/cli/output.h"
#include "darshan-util/output/perfetto/perfetto.h"
#include "darshan-util/output/table/csv.h"
#include "darshan-util/output/table/json-objects.h"
#include "darshan-util/output/table/log-rows.h"
#include "darshan-util/reader/layouts.h"
#include "darshan-util/support/array.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

/* The indices of the choices of --format and --ids. */
enum { FORMAT_CSV, FORMAT_JSONL, FORMAT_PERFETTO };
enum { IDS_HEX, IDS_DECIMAL };

static int format = FORMAT_CSV, id_notation = IDS_HEX;
static const char *output_path;
static struct cli_string_list module_arguments, rank_arguments, name_arguments;
static struct export_selection selection;

/* Ignores case and the characters "-_/", so that MPIIO and mpi_io both match MPI-IO. */
static bool matches_module_name(const char *argument, const char *name)
{
    for (;; argument++, name++) {
        argument += strspn(argument, "-_/");
        name += strspn(name, "-_/");
        if (toupper((unsigned char)*argument) != *name || !*name)
            return !*argument && !*name;
    }
}

/* The select functions return 0, or CLI_EXIT_USAGE after printing an error. */
static int select_module(const char *name)
{
    bool is_job = matches_module_name(name, "JOB");
    bool is_any_trace = matches_module_name(name, "TRACE") || matches_module_name(name, "DXT");
    bool is_valid = is_job;
    selection.includes_job |= is_job;
    selection.includes_events |= is_any_trace;
    for (int region = 0; region < DLOG_REGIONS; region++)
        if (dlog_region_has_records(region) && (matches_module_name(name, dlog_region_name(region)) ||
                                                (dlog_is_dxt_region(region) && is_any_trace)))
            is_valid = selection.includes_region[region] = true;
    if (is_valid)
        return 0;
    char valid_names[DLOG_REGIONS * 16], *end = stpcpy(valid_names, "JOB TRACE DXT");
    for (int region = 0; region < DLOG_REGIONS; region++)
        if (dlog_region_has_records(region))
            end = stpcpy(stpcpy(end, " "), dlog_region_name(region));
    return cli_report_usage_error("--module: unknown module '%s', expected one of %s", name, valid_names);
}

static int select_rank_range(const char *text)
{
    struct dlog_rank_interval range;
    if (*dlog_parse_rank_range(text, ":-", &range) || range.first < DLOG_SHARED_RANK ||
        range.last < range.first)
        return cli_report_usage_error(
            "--rank: invalid value '%s', expected ranks or ascending ranges such as 0,4-7", text);
    if (!DLOG_ARRAY_APPEND(selection.rank_ranges, selection.rank_range_count, range))
        cli_exit_with_error("out of memory for the rank ranges");
    return 0;
}

/* Each of `arguments` is a list separated by commas or white space. */
static int select_list_items(const char *option, const struct cli_string_list *arguments,
                             int (*select_item)(const char *))
{
    int status = 0;
    for (size_t i = 0; !status && i < arguments->count; i++) {
        char *argument_copy =
                 cli_check_allocation(strdup(arguments->items[i]), "a copy of an option argument"),
             *remaining = argument_copy;
        if (!argument_copy[strspn(argument_copy, ", ")])
            status = cli_report_usage_error("%s: the list '%s' is empty, expected at least one item", option,
                                            argument_copy);
        for (const char *item; !status && (item = strsep(&remaining, ", \t\r\n"));)
            status = *item ? select_item(item) : 0;
        free(argument_copy);
    }
    return status;
}

static int select_names(void)
{
    selection.name_patterns = cli_check_allocation(
        calloc(name_arguments.count + 1, sizeof *selection.name_patterns), "the --name patterns");
    selection.name_pattern_count = name_arguments.count;
    for (size_t i = 0; i < name_arguments.count; i++) {
        char reason[128];
        int error = regcomp(&selection.name_patterns[i], name_arguments.items[i], REG_EXTENDED | REG_NOSUB);
        if (error && regerror(error, &selection.name_patterns[i], reason, sizeof reason))
            return cli_report_usage_error("--name: invalid regular expression '%s': %s",
                                          name_arguments.items[i], reason);
    }
    return 0;
}

static int parse_selection(void)
{
    if (!module_arguments.count) {
        selection.includes_events = true;
        for (int region = 0; region < DLOG_REGIONS; region++)
            selection.includes_region[region] = dlog_region_has_records(region);
    }
    return select_list_items("--module", &module_arguments, select_module)
               ?: select_list_items("--rank", &rank_arguments, select_rank_range) ?: select_names();
}

static void write_export(struct dlog_reader *log, FILE *file)
{
    struct output_buffer output;
    struct dlog_error error;
    cli_begin_bulk_output(&output, file);
    if (format == FORMAT_PERFETTO) {
        cli_end_bulk_output(&output, perfetto_write_trace(&output, log, &selection, &error), &error);
        return;
    }
    struct table_writer table;
    table_open(&table, format == FORMAT_CSV ? &table_csv_format : &table_jsonl_format, &output,
               (struct table_options){.decimal_ids = id_notation == IDS_DECIMAL}, &error);
    uint64_t dropped_count = table_write_log(&table, log, &selection);
    cli_end_bulk_output(&output, table_close(&table), &error);
    if (dropped_count)
        cli_report_warning("the trace dropped %" PRIu64 " events", dropped_count);
}

static int run_export(int operand_count, char **operands)
{
    (void)operand_count;
    if (format == FORMAT_PERFETTO && module_arguments.count)
        return cli_report_usage_error(
            "--module cannot be used with --format perfetto, which always includes all layers");
    if (format == FORMAT_PERFETTO && !output_path && isatty(STDOUT_FILENO))
        return cli_report_usage_error(
            "--format perfetto is binary and stdout is a terminal; use --output FILE");
    if (parse_selection())
        return CLI_EXIT_USAGE;
    struct dlog_reader *log = cli_open_log(operands[0]);
    struct cli_output output;
    if (!log || !cli_output_open(&output, output_path)) {
        dlog_reader_close(log);
        return CLI_EXIT_FAILURE;
    }
    for (int region = 0; region < DLOG_REGIONS; region++)
        if (selection.includes_region[region] && dlog_reader_region(log, region)->partial)
            cli_report_warning("The %s module contains incomplete data!", dlog_region_name(region));
    write_export(log, output.file);
    return cli_output_close(&output, cli_close_log(log, operands[0]));
}

const struct cli_command export_command = {
    .name = "export",
    .operands = "LOG",
    .summary = "export a log as CSV or JSON Lines, or as a Perfetto trace",
    .description = "CSV and JSON Lines, which pandas and DuckDB read, have one row for each record, traced "
                   "call, non-empty heat map bin and Lustre layout component. Every row has the columns "
                   "module, rank, record_id, name, mount and fs_type, followed by one column for each "
                   "counter. A CSV file has the columns of all its modules, so use --module for a table "
                   "without empty cells. Times are seconds since the job started.\n\n"
                   " darshan export --module POSIX job.darshan > posix.csv\n"
                   " darshan export --format perfetto --output job.pftrace job.darshan\n"
                   " darshan export --format jsonl --module DXT --rank 0-3 --name '\\.h5$' job.darshan",
    .options =
        (const struct cli_option[]){
            {"format", "csv|jsonl|perfetto",
             "output format (default csv); perfetto is a timeline of the trace", .choice = &format,
             .short_name = 'f'},
            {"output", "FILE", "write to FILE atomically, instead of to stdout", .text = &output_path,
             .short_name = 'o'},
            {"module", "LIST",
             "only these modules, such as POSIX,MPI-IO; TRACE or DXT selects any trace, and JOB a row for "
             "the job",
             .list = &module_arguments, .short_name = 'm'},
            {"rank", "LIST", "only these ranks, such as 0,4-7; -1 selects the shared records",
             .list = &rank_arguments},
            {"name", "REGEX", "only file names that match REGEX; may be repeated", .list = &name_arguments},
            {"ids", "hex|decimal",
             "notation of record ids: hex (default), which parsers do not round to a double, or decimal as "
             "in darshan-parser",
             .choice = &id_notation},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .run = run_export,
};
