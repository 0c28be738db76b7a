/* The commands darshan archive index, top, query and serve.
 *
 * Loading SQLite and libmicrohttpd takes longer than most darshan commands do, so only the separate program
 * darshan-archive links them. Both programs contain these command definitions, so darshan parses the
 * options and provides the help itself. */
#ifndef DARSHAN_UTIL_CLI_ARCHIVE_H
#define DARSHAN_UTIL_CLI_ARCHIVE_H

#include "darshan-util/archive/query/ranking-request.h"
#include "darshan-util/cli/command.h"

enum archive_action { ARCHIVE_ACTION_INDEX, ARCHIVE_ACTION_TOP, ARCHIVE_ACTION_QUERY, ARCHIVE_ACTION_SERVE };

/* The indices of the choices of --format. */
enum { ARCHIVE_OPTION_TABLE, ARCHIVE_OPTION_CSV, ARCHIVE_OPTION_JSON };

struct archive_arguments {
    enum archive_action action;
    const char *operand; /* ROOT, the subject of a ranking, or SQL; NULL if absent */
    const char *database_path;
    int format;
    struct archive_ranking_request ranking;
    bool prune, quiet;
    int64_t thread_count, port, memory_mib;
};

/* Runs a command whose numeric options have been validated, and returns its exit status. Each program defines
 * this once: darshan in archive-exec.c, and darshan-archive in archive-main.c. */
extern int (*const cli_run_archive_action)(const struct archive_arguments *arguments);

extern const struct cli_command archive_index_command, archive_top_command, archive_query_command,
    archive_serve_command;

#endif
