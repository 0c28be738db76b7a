/* darshan-diff: prints the counters in which two logs differ. */
#include "darshan-util/cli/bulk-output.h"
#include "darshan-util/cli/input.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/output/listing/log-diff.h"

enum { EXIT_LOGS_DIFFER = 3 };

static bool includes_trailer, uses_exit_code;

static int run_diff(int operand_count, char **paths)
{
    (void)operand_count;
    struct dlog_reader *old_log = cli_open_log(paths[0]), *new_log = old_log ? cli_open_log(paths[1]) : NULL;
    if (!new_log) {
        dlog_reader_close(old_log);
        return CLI_EXIT_FAILURE;
    }
    struct output_buffer output;
    struct dlog_error error;
    bool logs_differ;
    cli_begin_bulk_output(&output, stdout);
    bool ok = listing_print_log_diff(&output, old_log, new_log, includes_trailer, &logs_differ, &error);
    cli_end_bulk_output(&output, ok, &error);
    int status = cli_close_log(old_log, paths[0]);
    status |= cli_close_log(new_log, paths[1]);
    return status ? status : uses_exit_code && logs_differ ? EXIT_LOGS_DIFFER : 0;
}

const struct cli_command diff_command = {
    .name = "diff",
    .operands = "LOG1 LOG2",
    .summary = "print the counters in which two logs differ",
    .description =
        "Lines of LOG1 begin with -, and lines of LOG2 with +. Records are matched by module, file and "
        "rank. A record that only one log has is printed in full. Traces are not compared.",
    .options =
        (const struct cli_option[]){
            {"trailer", NULL, "also compare the counters in the trailers", &includes_trailer},
            {"exit-code", NULL, "exit with status 3 instead of 0 if the logs differ", &uses_exit_code},
            {0},
        },
    .min_operands = 2,
    .max_operands = 2,
    .has_upstream_name = true,
    .run = run_diff,
};
