/* The subcommands of the darshan program. */
#ifndef DARSHAN_UTIL_CLI_COMMANDS_H
#define DARSHAN_UTIL_CLI_COMMANDS_H

#include "darshan-util/cli/command.h"

/* NULL-terminated array of all subcommands, in the order that `darshan --help` lists them. */
extern const struct cli_command *const cli_commands[];

#endif
