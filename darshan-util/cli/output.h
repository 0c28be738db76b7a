/* The output files of commands. A file appears atomically, and never replaces a log. */
#ifndef DARSHAN_UTIL_CLI_OUTPUT_H
#define DARSHAN_UTIL_CLI_OUTPUT_H

#include "darshan-log/base/atomic-file.h"

#include <stdio.h>

struct dlog_writer;

/* Opens `writer` for a new log. `path` must not exist, or must be an empty file. Returns 0, or
 * CLI_EXIT_FAILURE after printing an error. */
int cli_create_log(struct dlog_writer *writer, const char *path);

/* If `status` is 0, publishes the log and returns 0, or CLI_EXIT_FAILURE after printing an error. Otherwise
 * discards the log and returns `status`. */
int cli_publish_log(struct dlog_writer *writer, const char *path, int status);

/* An output stream for data other than a log, such as a report or an export. */
struct cli_output {
    FILE *file;
    const char *path;
    bool is_atomic; /* false for stdout, devices and pipes, which are written directly */
    struct dlog_atomic_file atomic_file;
};

/* A NULL path or "-" is standard output. Returns `output->file`, or NULL after printing an error. */
FILE *cli_output_open(struct cli_output *output, const char *path);

/* Publishes the file if `status` is 0, and otherwise discards it. Returns the exit status. */
int cli_output_close(struct cli_output *output, int status);

/* Exits after a write that failed with errno. EPIPE gives the status 128 + SIGPIPE and no message. */
_Noreturn void cli_exit_on_write_error(void);

#endif
