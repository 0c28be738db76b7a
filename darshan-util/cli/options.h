/* Command-line parsing with getopt_long, driven by a command's option table. */
#ifndef DARSHAN_UTIL_CLI_OPTIONS_H
#define DARSHAN_UTIL_CLI_OPTIONS_H

#include "darshan-util/cli/command.h"

/* Parses the options from argv[1] on, checks the operand count, and runs the command. Handles --help and
 * --version itself. Returns the exit status. */
int cli_run_command(const struct cli_command *command, int argc, char **argv);

#endif
