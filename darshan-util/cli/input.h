/* Opening and closing of the logs that a command line names, with error messages. */
#ifndef DARSHAN_UTIL_CLI_INPUT_H
#define DARSHAN_UTIL_CLI_INPUT_H

#include "darshan-util/include/darshan-reader.h"

/* The path "-" is standard input. Returns NULL after printing an error. */
struct dlog_reader *cli_open_log(const char *path);

/* Returns 0, or CLI_EXIT_FAILURE after printing an error if the reader found corrupt data. */
int cli_close_log(struct dlog_reader *log, const char *path);

#endif
