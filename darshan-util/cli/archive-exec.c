/* Runs an archive command from darshan, by executing darshan-archive with the same command line. */
#include "darshan-util/cli/archive.h"
#include "darshan-util/cli/dispatch.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/support/installed-file.h"

#include <unistd.h>

static int exec_archive_program(const struct archive_arguments *arguments)
{
    (void)arguments;
    char path[PATH_MAX];
    if (!dlog_find_installed_file(path, "libexec/darshan-archive", LIBEXECDIR "/darshan-archive"))
        return cli_report_error("cannot find " LIBEXECDIR
                                "/darshan-archive, which is built only if configure finds SQLite");
    execv(path, cli_arguments);
    return cli_report_error("cannot execute %s: %m", path);
}

int (*const cli_run_archive_action)(const struct archive_arguments *) = exec_archive_program;
