/* darshan-analyzer: counts the logs in a directory tree by the I/O interfaces that they use. */
#include "darshan-util/cli/bulk-output.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/output/listing/interface-usage.h"

static void report_file_error(void *status, const char *message)
{
    *(int *)status = cli_report_error("%s", message);
}

static int run_analyzer(int operand_count, char **operands)
{
    (void)operand_count;
    struct output_buffer output;
    struct dlog_error error;
    int status = 0;
    cli_begin_bulk_output(&output, stdout);
    bool ok = listing_print_interface_usage(
        &output, operands[0], &(struct dlog_message_handler){report_file_error, &status}, &error);
    cli_end_bulk_output(&output, ok, &error);
    return status;
}

const struct cli_command analyzer_command = {
    .name = "analyzer",
    .operands = "DIRECTORY",
    .summary = "count the logs in a directory tree by I/O interface",
    .description =
        "Prints the fraction and number of logs with shared-file POSIX access, with file-per-process POSIX "
        "access, and with MPI-IO, PnetCDF and HDF5 data. A histogram follows of the logs' POSIX I/O time, "
        "summed over ranks, as a fraction of the run time. Every regular file counts as a log. Each "
        "unreadable or corrupt file is reported, and makes the exit status 1.",
    .min_operands = 1,
    .max_operands = 1,
    .has_upstream_name = true,
    .run = run_analyzer,
};
