/* The program darshan-archive, which runs the archive commands that need SQLite. See archive.h. */
#include "darshan-util/archive/db/database.h"
#include "darshan-util/archive/index/indexer.h"
#include "darshan-util/archive/query/rankings.h"
#include "darshan-util/archive/query/result-table.h"
#include "darshan-util/archive/server/server.h"
#include "darshan-util/cli/archive.h"
#include "darshan-util/cli/bulk-output.h"
#include "darshan-util/cli/dispatch.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/support/units.h"

#include <malloc.h>
#include <signal.h>
#include <unistd.h>

enum { MAX_SKIP_WARNINGS = 100, PROGRESS_LINE_INTERVAL_SECONDS = 5 };

/* On a terminal, one progress line is overwritten in place. Otherwise a line is appended at intervals. */
struct index_progress {
    bool is_terminal;
    double last_line_seconds;
    int64_t warning_count;
};

static size_t get_memory_limit(const struct archive_arguments *arguments)
{
    return (size_t)arguments->memory_mib << 20;
}

static void erase_progress_line(const struct index_progress *progress)
{
    if (progress->is_terminal)
        fputs("\r\033[K", stderr);
}

static void print_index_counts(FILE *file, const struct archive_index_stats *stats, const char *line_end)
{
    fprintf(file, "%s indexed, %s unchanged, %s skipped in %s (%s logs/s)%s",
            FORMAT_COUNT(stats->indexed_count), FORMAT_COUNT(stats->unchanged_count),
            FORMAT_COUNT(stats->skipped_count), FORMAT_SECONDS(stats->elapsed_seconds),
            FORMAT_COUNT((stats->indexed_count + stats->unchanged_count) / stats->elapsed_seconds), line_end);
}

static void print_progress(void *context, const struct archive_index_stats *stats)
{
    struct index_progress *progress = context;
    if (!progress->is_terminal &&
        stats->elapsed_seconds - progress->last_line_seconds < PROGRESS_LINE_INTERVAL_SECONDS)
        return;
    progress->last_line_seconds = stats->elapsed_seconds;
    erase_progress_line(progress);
    print_index_counts(stderr, stats, progress->is_terminal ? "" : "\n");
}

static void report_skipped_file(void *context, const char *path, const char *reason)
{
    struct index_progress *progress = context;
    if (progress->warning_count++ >= MAX_SKIP_WARNINGS)
        return;
    erase_progress_line(progress);
    cli_report_warning("skipped %s: %s", path, reason);
}

static void print_index_summary(const struct archive_index_stats *stats)
{
    print_index_counts(stdout, stats, "\n");
    if (stats->ignored_file_count)
        printf("Ignored %s file%s not named *.darshan.\n", FORMAT_COUNT(stats->ignored_file_count),
               get_plural_suffix(stats->ignored_file_count));
    if (stats->missing_job_count)
        printf("Kept %s job%s whose log no longer exists; --prune deletes such jobs.\n",
               FORMAT_COUNT(stats->missing_job_count), get_plural_suffix(stats->missing_job_count));
}

static int run_indexer(const struct archive_arguments *arguments)
{
    /* Otherwise malloc would return each batch's memory to the kernel, and the next batch would fault it in
     * again. */
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    struct index_progress progress = {.is_terminal = !arguments->quiet && isatty(STDERR_FILENO)};
    const struct archive_index_options options = {
        .root = arguments->operand,
        .database_path = arguments->database_path,
        .thread_count = (int)arguments->thread_count,
        .max_log_memory = get_memory_limit(arguments),
        .prune = arguments->prune,
        .warnings = &cli_warning_handler,
        .wait_notices = arguments->quiet ? NULL : &cli_warning_handler,
        .on_skipped = report_skipped_file,
        .on_commit = arguments->quiet ? NULL : print_progress,
        .context = &progress,
    };
    struct archive_index_stats stats;
    struct dlog_error error;
    bool ok = archive_index_logs(&options, &stats, &error);
    erase_progress_line(&progress);
    if (!ok)
        return cli_report_error("%s", error.message);
    if (!arguments->quiet)
        print_index_summary(&stats);
    if (stats.skipped_count > MAX_SKIP_WARNINGS)
        cli_report_warning("skipped %s more files; the SQL table 'skipped' lists all of them",
                           FORMAT_COUNT(stats.skipped_count - MAX_SKIP_WARNINGS));
    return stats.listing_failed ? CLI_EXIT_FAILURE : 0;
}

/* Finalizes `statement`. `text_format` is used for --format table. Exits on failure. */
static void print_result(const struct archive_arguments *arguments, sqlite3_stmt *statement,
                         enum archive_result_format text_format)
{
    enum archive_result_format format = arguments->format == ARCHIVE_OPTION_CSV    ? ARCHIVE_FORMAT_CSV
                                        : arguments->format == ARCHIVE_OPTION_JSON ? ARCHIVE_FORMAT_JSON
                                                                                   : text_format;
    struct output_buffer output;
    struct dlog_error error;
    cli_begin_bulk_output(&output, stdout);
    cli_end_bulk_output(&output, archive_write_result(&output, statement, format, &error), &error);
}

static int print_ranking(const struct archive_arguments *arguments, sqlite3 *db)
{
    struct archive_ranking_request request = arguments->ranking;
    struct archive_ranking ranking;
    struct dlog_error error;
    request.subject = arguments->operand;
    if (!archive_parse_ranking(&ranking, &request, &error))
        return cli_report_usage_error("%s", error.message);
    sqlite3_stmt *statement = archive_prepare_ranking(db, &ranking, &error);
    if (!statement)
        return cli_report_error("%s", error.message);
    print_result(arguments, statement, ARCHIVE_FORMAT_TEXT_WITH_UNITS);
    return 0;
}

/* Tests whether `sql` has only white space and comments. */
static bool is_empty_sql(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    bool is_empty = sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK && !statement;
    sqlite3_finalize(statement);
    return is_empty;
}

static int print_query_result(const struct archive_arguments *arguments, sqlite3 *db)
{
    const char *sql = arguments->operand, *remaining_sql;
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, &remaining_sql) != SQLITE_OK)
        return cli_report_error("cannot prepare the SQL statement: %s", sqlite3_errmsg(db));
    int status = 0;
    if (!statement || !is_empty_sql(db, remaining_sql))
        status = cli_report_usage_error("expected exactly one SQL statement, but got '%s'", sql);
    else if (!sqlite3_stmt_readonly(statement) || !sqlite3_column_count(statement))
        status = cli_report_error("expected a read-only statement that returns rows, but got '%s'", sql);
    if (status)
        sqlite3_finalize(statement);
    else
        print_result(arguments, statement, ARCHIVE_FORMAT_TEXT);
    return status;
}

static int run_query(const struct archive_arguments *arguments)
{
    struct dlog_error error;
    sqlite3 *db = archive_open_read_only(arguments->database_path, &error);
    if (!db)
        return cli_report_error("%s", error.message);
    int status = arguments->action == ARCHIVE_ACTION_TOP ? print_ranking(arguments, db)
                                                         : print_query_result(arguments, db);
    sqlite3_close(db);
    return status;
}

static int run_server(const struct archive_arguments *arguments)
{
#ifdef HAVE_MICROHTTPD
    /* The server's threads inherit the mask, so that only sigwait receives these signals. */
    sigset_t stop_signals;
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);
    struct archive_server server = {.database_path = arguments->database_path,
                                    .max_log_memory = get_memory_limit(arguments),
                                    .port = (uint16_t)arguments->port};
    struct dlog_error error;
    if (!archive_start_server(&server, &error))
        return cli_report_error("%s", error.message);
    printf("http://127.0.0.1:%u/?token=%s\n", server.port, server.token);
    if (fflush(stdout) == 0) {
        fputs("Open this URL in a browser. Do not share it: it contains the access token. Ctrl-C stops the "
              "server.\n",
              stderr);
        sigwait(&stop_signals, &(int){0});
    }
    archive_stop_server(&server);
    return 0;
#else
    (void)arguments;
    return cli_report_error(
        "this command requires libmicrohttpd, which was missing or disabled at configure time");
#endif
}

static int run_action(const struct archive_arguments *arguments)
{
    if (arguments->action == ARCHIVE_ACTION_INDEX)
        return run_indexer(arguments);
    return arguments->action == ARCHIVE_ACTION_SERVE ? run_server(arguments) : run_query(arguments);
}

int (*const cli_run_archive_action)(const struct archive_arguments *) = run_action;

int main(int argc, char **argv)
{
    static const struct cli_command *const commands[] = {
        &archive_index_command, &archive_top_command, &archive_query_command, &archive_serve_command, NULL};
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* memory statistics take a global lock in every allocation */
    return cli_dispatch_command(commands, argc, argv);
}
