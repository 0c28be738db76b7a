/* Chooses the path of a job's log, and prepares its directory. */
#ifndef DARSHAN_LOG_CONFIG_LOG_PATH_H
#define DARSHAN_LOG_CONFIG_LOG_PATH_H

#include "darshan-log/base/io-worker.h"
#include "darshan-log/config/settings.h"

#include <limits.h>
#include <time.h>

/* The components of a log's default file name. */
struct dlog_log_name {
    const char *program;
    int64_t jobid, pid;
    uint64_t token;
    struct tm start; /* the job's start time, in local time */
};

/* Writes the log path that `settings` specify, or else a path in `default_directory`, which may be null.
 * Returns false if there is no directory or the path does not fit PATH_MAX. */
bool dlog_choose_log_path(char path[PATH_MAX], const struct dlog_settings *settings,
                          const struct dlog_log_name *name, const char *default_directory);
/* Creates any missing year, month and day directories of `path`, if the user owns their parent. */
void dlog_create_dated_directories(struct dlog_io_worker *worker, const char *path);
/* Calls dlog_create_dated_directories if necessary, without a timeout. Returns 0 if a log can be created at
 * `path`, or else an errno value. */
int dlog_prepare_log_directory(const char *path);

/* Writes one warning about the invalid settings and about `directory_error`, a result of
 * dlog_prepare_log_directory. Returns false if there is nothing to report. */
bool dlog_format_setup_warning(char *text, size_t size, const struct dlog_settings *settings,
                               const char *log_path, int directory_error);

#endif
