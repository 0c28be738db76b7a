/* The `darshan report` subcommand. */
#include "darshan-util/analysis/analyze.h"
#include "darshan-util/cli/input.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/cli/output.h"
#include "darshan-util/output/report/html.h"
#include "darshan-util/output/report/json-document.h"
#include "darshan-util/output/report/terminal.h"

#define TOP_NOT_GIVEN INT64_MIN

static struct {
    bool json;
    const char *html_path, *baseline_path;
    int64_t top;
} options = {.top = TOP_NOT_GIVEN};

/* Returns null after printing an error. For a corrupt log, returns the analysis of the readable part and sets
 * `*status` to a failure. */
static struct analysis *analyze_log_file(const char *path, enum analysis_detail detail, int *status)
{
    struct dlog_reader *log = cli_open_log(path);
    if (!log)
        return NULL;
    struct analysis *analysis = analysis_create(log, detail);
    if (!analysis)
        cli_report_error("%s: out of memory while analyzing the log", path);
    *status |= cli_close_log(log, path);
    return analysis;
}

static bool write_text_report(FILE *file, const struct report *report)
{
    return report_print_text(file, report, terminal_detect_style(file));
}

/* Returns the exit status. */
static int write_report(const struct report *report)
{
    struct cli_output output;
    if (!cli_output_open(&output, options.html_path))
        return CLI_EXIT_FAILURE;
    bool succeeded = (options.html_path ? report_write_html
                      : options.json    ? report_write_json
                                        : write_text_report)(output.file, report);
    /* cli_output_close reports write errors, so only an allocation failure needs a message here. */
    if (succeeded || ferror(output.file))
        return cli_output_close(&output, 0);
    return cli_output_close(
        &output, cli_report_error("%s: out of memory while formatting the report", report->log_name));
}

static int run_report_command(int operand_count, char **operands)
{
    (void)operand_count;
    if (options.top != TOP_NOT_GIVEN && options.top < 1)
        return cli_report_usage_error("--top is %jd, expected 1 or more", (intmax_t)options.top);
    if (options.json && options.html_path)
        return cli_report_usage_error("--json and --html are mutually exclusive");
    int read_status = 0, write_status = CLI_EXIT_FAILURE;
    enum analysis_detail detail =
        options.json || options.html_path ? ANALYSIS_WITH_TRACE : ANALYSIS_WITH_TIMELINE;
    struct analysis *analysis = analyze_log_file(operands[0], detail, &read_status);
    struct analysis *baseline = analysis && options.baseline_path
                                    ? analyze_log_file(options.baseline_path, ANALYSIS_BASIC, &read_status)
                                    : NULL;
    if (analysis && (baseline || !options.baseline_path))
        write_status = write_report(&(struct report){analysis, operands[0], baseline, options.baseline_path,
                                                     options.top > 0 ? options.top : 0});
    analysis_free(baseline);
    analysis_free(analysis);
    return write_status ? write_status : read_status;
}

const struct cli_command report_command = {
    .name = "report",
    .operands = "LOG",
    .summary = "summarize a job's I/O performance, with bottlenecks and tuning advice",
    .description =
        "Prints the I/O time as a percentage of the run time, the bandwidth, a timeline, the I/O "
        "anti-patterns found (ranked by estimated time lost), and the files, directories and file systems "
        "with the most I/O time. It reads the logs of any Darshan 3 release. LOG may be - for standard "
        "input.\n\n"
        "If the log is corrupt, its readable part is reported, and the exit status is 1.",
    .options =
        (const struct cli_option[]){
            {"html", "FILE", "write a self-contained HTML report; - for standard output",
             .text = &options.html_path},
            {"json", NULL, "print the report's data as JSON", &options.json},
            {"against", "OTHER_LOG", "compare with the baseline run in OTHER_LOG",
             .text = &options.baseline_path},
            {"top", "N", "list at most N findings, files, directories and processes", .number = &options.top},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .run = run_report_command,
};
