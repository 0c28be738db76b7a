/* The output of --help and --version. */
#ifndef DARSHAN_UTIL_CLI_HELP_USAGE_H
#define DARSHAN_UTIL_CLI_HELP_USAGE_H

#include "darshan-util/cli/command.h"

#include <stdio.h>

#define HELP_SUMMARY "profile and trace the I/O of HPC jobs, and analyze Darshan logs"

/* Lists the commands whose names begin with `group`, which may be empty. */
void help_print_overview(FILE *file, const struct cli_command *const *commands, const char *group);
void help_print_usage(const struct cli_command *command);
void help_print_version(void);

/* Calls `print` for each paragraph of a command's description, which may be NULL. */
void help_print_paragraphs(const char *description, void (*print)(const char *paragraph, size_t length));

/* Calls `print` for each option of `command`, including --help and --version, with a label such as
 * "-o, --output LOG". */
void help_print_options(const struct cli_command *command,
                        void (*print)(const char *label, const char *help));

#endif
