/* Generation of the man pages, in roff, from the command descriptions. */
#ifndef DARSHAN_UTIL_CLI_HELP_MAN_PAGES_H
#define DARSHAN_UTIL_CLI_HELP_MAN_PAGES_H

#include "darshan-util/cli/command.h"

/* Writes darshan.1 and one page for each command into `directory`. Redirects stdout to do so, and exits if a
 * page cannot be written. */
void help_write_man_pages(const struct cli_command *const *commands, const char *directory);

#endif
