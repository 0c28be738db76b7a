/* darshan-merge: merges several logs into one. */
#include "darshan-util/cli/command.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/cli/output.h"
#include "darshan-util/transform/merge-logs.h"

static const char *output_path;
static bool has_input_error;

static void print_input_error(void *context, const char *message)
{
    (void)context;
    has_input_error = true;
    cli_report_error("%s", message);
}

static const struct dlog_message_handler input_error_handler = {print_input_error};
static struct dlog_merge_options options = {.warnings = &cli_warning_handler,
                                            .input_errors = &input_error_handler};

static int run_merge(int path_count, char **paths)
{
    static struct dlog_writer writer;
    struct dlog_error error;
    if (!output_path)
        return cli_report_usage_error("the option --output is required");
    if (cli_create_log(&writer, output_path))
        return CLI_EXIT_FAILURE;
    int status = 0;
    if (!dlog_merge_logs(paths, path_count, &options, &writer, &error))
        status = cli_report_error("%s%s", error.message,
                                  has_input_error && !options.salvage ? "; --salvage keeps the intact records"
                                                                      : "");
    return cli_publish_log(&writer, output_path, status) || has_input_error ? CLI_EXIT_FAILURE : 0;
}

const struct cli_command merge_command = {
    .name = "merge",
    .operands = "--output NEW_LOG LOG...",
    .summary = "merge logs into one",
    .description =
        "The new log runs from the earliest start time to the latest end time, and has the job id, user and "
        "command line of the first log. Records with the same module, file and rank are merged by each "
        "counter's rule. Timestamps, heat maps and traces are shifted to the common start time. Modules and "
        "trailer sections of later releases are omitted, with a warning. NEW_LOG is created atomically, and "
        "must not exist unless it is an empty file.",
    .options =
        (const struct cli_option[]){
            {"output", "NEW_LOG", "the log to write", .text = &output_path, .short_name = 'o'},
            {"shared-redux", NULL, "reduce the records of a file that every rank used to one, with rank -1",
             &options.reduce_shared},
            {"job-end-time", "SECONDS", "the job's end time, in seconds since the epoch",
             .number = &options.end_seconds},
            {"salvage", NULL, "write the intact records even if a log is corrupt; the exit status is still 1",
             &options.salvage},
            {0},
        },
    .min_operands = 1,
    .max_operands = CLI_UNLIMITED_OPERANDS,
    .has_upstream_name = true,
    .run = run_merge,
};
