#include "darshan-util/cli/archive.h"

#include "darshan-util/archive/index/indexer.h"
#include "darshan-util/cli/messages.h"

#include <inttypes.h>

static struct archive_arguments arguments = {.ranking.row_limit = ARCHIVE_DEFAULT_ROW_LIMIT,
                                             .memory_mib = 2048};

static int validate_and_run(enum archive_action action, int operand_count, char **operands)
{
    if (!arguments.database_path || !*arguments.database_path)
        return cli_report_usage_error("the option --db FILE is required");
    if (arguments.memory_mib < 1 || arguments.memory_mib > INT32_MAX)
        return cli_report_usage_error("--memory is %" PRId64 ", expected 1 to %d", arguments.memory_mib,
                                      INT32_MAX);
    if (arguments.thread_count < 0 || arguments.thread_count > ARCHIVE_MAX_THREADS)
        return cli_report_usage_error("--threads is %" PRId64 ", expected 1 to %d", arguments.thread_count,
                                      ARCHIVE_MAX_THREADS);
    if (arguments.port < 0 || arguments.port > UINT16_MAX)
        return cli_report_usage_error("--port is %" PRId64 ", expected 1 to %d", arguments.port, UINT16_MAX);
    arguments.action = action;
    arguments.operand = operand_count ? operands[0] : NULL;
    return cli_run_archive_action(&arguments);
}

static int run_index(int operand_count, char **operands)
{
    return validate_and_run(ARCHIVE_ACTION_INDEX, operand_count, operands);
}

static int run_top(int operand_count, char **operands)
{
    return validate_and_run(ARCHIVE_ACTION_TOP, operand_count, operands);
}

static int run_query(int operand_count, char **operands)
{
    return validate_and_run(ARCHIVE_ACTION_QUERY, operand_count, operands);
}

static int run_serve(int operand_count, char **operands)
{
    return validate_and_run(ARCHIVE_ACTION_SERVE, operand_count, operands);
}

#define DATABASE_OPTION "db", "FILE", "the SQLite database of the index", .text = &arguments.database_path
#define FORMAT_OPTION "format", "table|csv|json", "output format (default table)", .choice = &arguments.format
#define MEMORY_OPTION \
    "memory", "MIB", "memory limit for the analysis of one log (default 2048)", \
        .number = &arguments.memory_mib

const struct cli_command archive_index_command = {
    .name = "archive index",
    .operands = "ROOT --db FILE",
    .summary = "build or update a SQLite index of all logs under a directory",
    .description =
        "Indexes incrementally: it reads only the *.darshan files that are new or modified. An interrupted "
        "run can be restarted, and the index can be queried during a run. A second indexer waits for the "
        "first.\n\n"
        "Corrupt logs, symbolic links and special files are reported and skipped, and do not change the exit "
        "status. Jobs whose logs were deleted stay in the index until --prune. A new index has mode 0600.",
    .options =
        (const struct cli_option[]){
            {DATABASE_OPTION},
            {"prune", NULL, "delete the jobs whose logs no longer exist", &arguments.prune},
            {"threads", "N", "number of threads (default: one for each CPU)",
             .number = &arguments.thread_count},
            {MEMORY_OPTION},
            {"quiet", NULL, "print only warnings and errors", &arguments.quiet, .short_name = 'q'},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .run = run_index,
};

const struct cli_command archive_top_command = {
    .name = "archive top",
    .operands = "--db FILE [" ARCHIVE_SUBJECT_NAMES "]",
    .summary = "rank jobs, users, programs, files or file systems by their I/O",
    .description =
        "The default is to rank jobs. 'slow' lists performance regressions: the runs that took at least "
        "twice the median run time of the previous runs with the same user, program and number of ranks, "
        "sorted by the excess time.\n\n"
        "A DATE is in local time: YYYY-MM-DD, YYYY-MM-DD HH:MM, today, yesterday, a number of days ago such "
        "as 7d, or @ and seconds since the epoch. Jobs are selected by their start time.",
    .options =
        (const struct cli_option[]){
            {DATABASE_OPTION},
            {"by", ARCHIVE_METRIC_NAMES,
             "sort by I/O time (default), bytes read and written, lost time estimated from the findings, or "
             "start time (jobs only)",
             .choice = &arguments.ranking.metric},
            {"since", "DATE", "only jobs that started on or after DATE", .text = &arguments.ranking.since},
            {"until", "DATE", "only jobs that started on or before DATE", .text = &arguments.ranking.until},
            {"user", "NAME", "only this user's jobs", .text = &arguments.ranking.filter.user},
            {"account", "NAME", "only jobs of this scheduler account",
             .text = &arguments.ranking.filter.account},
            {"program", "NAME", "only jobs of this executable or script",
             .text = &arguments.ranking.filter.program},
            {"file", "PATH", "only jobs with PATH among their indexed files",
             .text = &arguments.ranking.filter.file},
            {"file-system", "PATH", "only jobs that used this mount point",
             .text = &arguments.ranking.filter.file_system},
            {"search", "TEXT",
             "only jobs whose command contains TEXT, or whose job ID, user, account or queue is TEXT",
             .text = &arguments.ranking.filter.search},
            {"limit", "N", "maximum number of rows (default 20)", .number = &arguments.ranking.row_limit,
             .short_name = 'n'},
            {FORMAT_OPTION},
            {0},
        },
    .max_operands = 1,
    .run = run_top,
};

const struct cli_command archive_query_command = {
    .name = "archive query",
    .operands = "--db FILE SQL",
    .summary = "run one read-only SQL statement on the index",
    .description =
        "The tables are jobs, modules, file_systems, files, processes, findings and skipped. To list the "
        "columns of a table:\n\n"
        "  darshan archive query --db FILE 'PRAGMA table_info(jobs)'",
    .options = (const struct cli_option[]){{DATABASE_OPTION}, {FORMAT_OPTION}, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_query,
};

const struct cli_command archive_serve_command = {
    .name = "archive serve",
    .operands = "--db FILE",
    .summary = "serve a web dashboard of the index and each job's report",
    .description =
        "Listens on 127.0.0.1 only, and prints a URL with a random access token, which every request "
        "requires. To connect from another host, forward the port with ssh -L.",
    .options =
        (const struct cli_option[]){
            {DATABASE_OPTION},
            {"port", "N", "TCP port (default: any free port)", .number = &arguments.port},
            {MEMORY_OPTION},
            {0},
        },
    .run = run_serve,
};
