/* Selection of the subcommand to run. Every `commands` parameter is a NULL-terminated array. */
#ifndef DARSHAN_UTIL_CLI_DISPATCH_H
#define DARSHAN_UTIL_CLI_DISPATCH_H

#include "darshan-util/cli/command.h"

/* The argv of main. Option parsing can reorder it, but it remains an equivalent command line. */
extern char **cli_arguments;

/* Implements main: selects the command by the program name darshan-NAME or by the first
 * arguments, parses its options, runs it and flushes stdout. Returns the exit status. */
int cli_dispatch_command(const struct cli_command *const *commands, int argc, char **argv);

/* Returns the command that the first one or two of `words` name, or NULL. Stores the number of words in its
 * name in `name_word_count`. */
const struct cli_command *cli_find_command(const struct cli_command *const *commands, int word_count,
                                           char **words, int *name_word_count);

/* Tests whether `word` is the first word of a two-word command name, such as "archive". */
bool cli_is_command_group(const struct cli_command *const *commands, const char *word);

#endif
