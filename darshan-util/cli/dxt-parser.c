/* darshan-dxt-parser: prints the traced reads and writes of a log. */
#include "darshan-util/cli/bulk-output.h"
#include "darshan-util/cli/input.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/output/listing/dxt-listing.h"

static bool allows_incomplete;

static int run_dxt_parser(int operand_count, char **operands)
{
    (void)operand_count;
    struct dlog_reader *log = cli_open_log(operands[0]);
    if (!log)
        return CLI_EXIT_FAILURE;
    struct output_buffer output;
    struct dlog_error error;
    cli_begin_bulk_output(&output, stdout);
    bool ok = listing_print_dxt(&output, log, allows_incomplete ? NULL : &cli_warning_handler, &error);
    cli_end_bulk_output(&output, ok, &error);
    return cli_close_log(log, operands[0]);
}

const struct cli_command dxt_parser_command = {
    .name = "dxt-parser",
    .operands = "LOG",
    .summary = "print a log's traced reads and writes in DXT format",
    .description = "For each file and rank, prints one line for each write and then for each read: module, "
                   "rank, direction, segment number, offset, length, and start and end time in seconds since "
                   "the job started. For a file on Lustre, the line ends with the OSTs that the call "
                   "accessed. DXT, exact and pattern traces are supported. LOG may be - for standard input.",
    .options =
        (const struct cli_option[]){
            {"show-incomplete", NULL, "do not warn on stderr about dropped trace events", &allows_incomplete},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .has_upstream_name = true,
    .run = run_dxt_parser,
};
