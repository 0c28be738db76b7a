#include "darshan-util/cli/messages.h"

#include "darshan-util/support/escape.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char *cli_program_name = "darshan";

void cli_set_subcommand_name(const char *name)
{
    static char program[64];
    snprintf(program, sizeof program, "darshan %s", name);
    cli_program_name = program;
}

static void print_message(const char *prefix, const char *format, va_list arguments)
{
    char message[DLOG_MESSAGE_SIZE], escaped[4 * sizeof message];
    vsnprintf(message, sizeof message, format, arguments);
    dlog_escape_text(escaped, message, strlen(message));
    fflush(stdout);
    fprintf(stderr, "%s: %s%s\n", cli_program_name, prefix, escaped);
}

#define PRINT_MESSAGE(prefix, format) \
    va_list arguments; \
    va_start(arguments, format); \
    print_message(prefix, format, arguments); \
    va_end(arguments)

void cli_report_warning(const char *format, ...)
{
    PRINT_MESSAGE("warning: ", format);
}

int cli_report_error(const char *format, ...)
{
    PRINT_MESSAGE("", format);
    return CLI_EXIT_FAILURE;
}

int cli_report_usage_error(const char *format, ...)
{
    PRINT_MESSAGE("", format);
    fprintf(stderr, "Try '%s --help'.\n", cli_program_name);
    return CLI_EXIT_USAGE;
}

void cli_exit_with_error(const char *format, ...)
{
    PRINT_MESSAGE("", format);
    exit(CLI_EXIT_FAILURE);
}

int cli_report_exec_error(const char *program)
{
    int status = errno == ENOENT ? CLI_EXIT_NOT_FOUND : CLI_EXIT_CANNOT_EXECUTE;
    cli_report_error("cannot run %s: %m", program);
    return status;
}

void *cli_check_allocation(void *pointer, const char *object)
{
    if (!pointer)
        cli_exit_with_error("out of memory for %s", object);
    return pointer;
}

static void print_library_warning(void *context, const char *message)
{
    (void)context;
    cli_report_warning("%s", message);
}

static void print_library_error(void *context, const char *message)
{
    (void)context;
    cli_report_error("%s", message);
}

const struct dlog_message_handler cli_warning_handler = {print_library_warning};
const struct dlog_message_handler cli_error_handler = {print_library_error};
