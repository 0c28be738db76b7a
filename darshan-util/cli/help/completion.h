/* The candidates for shell completion, which completion.bash filters by prefix. */
#ifndef DARSHAN_UTIL_CLI_HELP_COMPLETION_H
#define DARSHAN_UTIL_CLI_HELP_COMPLETION_H

#include "darshan-util/cli/command.h"

/* Prints the words that can follow `words`, one on each line. `partial_word` is the typed part of the next
 * word. If there is no candidate, the shell completes a file name. */
void help_print_completions(const struct cli_command *const *commands, int word_count, char **words,
                            const char *partial_word);

#endif
