#include "darshan-util/cli/commands.h"

// clang-format off
#define COMMANDS(X) \
    X(run) \
    X(report) \
    X(parser) \
    X(dxt_parser) \
    X(export) \
    X(replay) \
    X(recover) \
    X(cc) \
    X(config) \
    X(convert) \
    X(merge) \
    X(diff) \
    X(analyzer) \
    X(archive_init) \
    X(archive_index) \
    X(archive_top) \
    X(archive_query) \
    X(archive_serve) \
    X(counters) \
    X(help)
// clang-format on

#define DECLARE_COMMAND(name) extern const struct cli_command name##_command;
COMMANDS(DECLARE_COMMAND)

#define COMMAND_ADDRESS(name) &name##_command,
const struct cli_command *const cli_commands[] = {COMMANDS(COMMAND_ADDRESS) NULL};
