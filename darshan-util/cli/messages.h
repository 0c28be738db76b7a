/* Diagnostics on stderr. Each is one line after the program name, with control characters escaped. Formats
 * may contain %m. */
#ifndef DARSHAN_UTIL_CLI_MESSAGES_H
#define DARSHAN_UTIL_CLI_MESSAGES_H

#include "darshan-util/cli/command.h"
#include "darshan-util/support/error.h"

/* The name under which the running command was invoked, such as "darshan-parser" or "darshan report". */
extern const char *cli_program_name;

/* Sets cli_program_name to "darshan NAME". */
void cli_set_subcommand_name(const char *name);

#define CLI_PRINTF __attribute__((format(printf, 1, 2)))

void cli_report_warning(const char *format, ...) CLI_PRINTF;

/* Returns CLI_EXIT_FAILURE. */
int cli_report_error(const char *format, ...) CLI_PRINTF;

/* Adds a line that refers to --help. Returns CLI_EXIT_USAGE. */
int cli_report_usage_error(const char *format, ...) CLI_PRINTF;

/* Exits with CLI_EXIT_FAILURE. */
_Noreturn void cli_exit_with_error(const char *format, ...) CLI_PRINTF;

/* Reports that exec of `program` failed with errno. Returns CLI_EXIT_NOT_FOUND or CLI_EXIT_CANNOT_EXECUTE. */
int cli_report_exec_error(const char *program);

/* Returns `pointer`. If it is NULL, exits with the message "out of memory for OBJECT". */
void *cli_check_allocation(void *pointer, const char *object) __attribute__((returns_nonnull));

/* Handlers that pass library messages to cli_report_warning and cli_report_error respectively. */
extern const struct dlog_message_handler cli_warning_handler, cli_error_handler;

#endif
