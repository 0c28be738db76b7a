#include "darshan-util/cli/input.h"

#include "darshan-util/cli/messages.h"
#include "darshan-util/reader/open.h"

#include <string.h>

struct dlog_reader *cli_open_log(const char *path)
{
    char error[DLOG_ERROR_SIZE];
    struct dlog_reader *log = dlog_reader_open_threaded(strcmp(path, "-") ? path : NULL, error);
    if (!log)
        cli_report_error("%s: %s", path, error);
    return log;
}

int cli_close_log(struct dlog_reader *log, const char *path)
{
    int status = dlog_reader_error(log) ? cli_report_error("%s: %s", path, dlog_reader_error(log)) : 0;
    dlog_reader_close(log);
    return status;
}
