#include "darshan-util/cli/options.h"

#include "darshan-log/format.h"
#include "darshan-util/cli/help/usage.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/support/array.h"
#include "darshan-util/support/choice.h"

#include <errno.h>
#include <getopt.h>

/* The codes that getopt_long returns for long options. They start above all option letters. */
enum { HELP_CODE = 256, VERSION_CODE, FIRST_OPTION_CODE };

static int store_number(const struct cli_option *option, const char *argument)
{
    char *end;
    errno = 0;
    *option->number = strtoll(argument, &end, 10);
    if (errno || end == argument || end[strspn(end, " \t\r\n")])
        return cli_report_usage_error("--%s: expected a 64-bit integer, got '%s'", option->name, argument);
    return 0;
}

/* For an option without an argument, `argument` is the option's name. */
static int store_option(const struct cli_option *option, const char *argument)
{
    if (option->flag) {
        *option->flag = true;
    } else if (option->choice) {
        *option->choice = dlog_find_choice(option->argument_name, argument);
        if (*option->choice < 0)
            return cli_report_usage_error("--%s: expected one of %s, got '%s'", option->name,
                                          option->argument_name, argument);
    } else if (option->text) {
        *option->text = argument;
    } else if (option->list) {
        if (!DLOG_ARRAY_APPEND(option->list->items, option->list->count, argument))
            return cli_report_error("--%s: out of memory for the list of arguments", option->name);
    } else {
        return store_number(option, argument);
    }
    return 0;
}

static size_t count_options(const struct cli_command *command)
{
    size_t count = 0;
    EACH_OPTION (option, command)
        count++;
    return count;
}

static void fill_getopt_tables(const struct cli_command *command, struct option *long_options,
                               char *short_options)
{
    short_options = stpcpy(short_options, command->wraps_command ? "+:" : ":");
    int code = FIRST_OPTION_CODE;
    EACH_OPTION (option, command) {
        int has_argument = !option->argument_name     ? no_argument
                           : option->default_argument ? optional_argument
                                                      : required_argument;
        *long_options++ = (struct option){option->name, has_argument, NULL, code++};
        if (option->short_name) {
            *short_options++ = option->short_name;
            /* The three constants are 0, 1 and 2, which is the number of colons that getopt expects. */
            short_options = mempcpy(short_options, "::", has_argument);
        }
    }
    /* The common options come last, so that a command's own option of the same name takes precedence. */
    memcpy(short_options, "h", sizeof "h");
    long_options[0] = (struct option){"help", no_argument, NULL, HELP_CODE};
    long_options[1] = (struct option){"version", no_argument, NULL, VERSION_CODE};
    long_options[2] = (struct option){0};
}

static const struct cli_option *find_option(const struct cli_command *command, int code)
{
    EACH_OPTION (option, command)
        if (code == option->short_name || code == FIRST_OPTION_CODE + (option - command->options))
            return option;
    return NULL;
}

/* `code` is ':' or '?' from getopt_long, and `word` is the argument that it rejected. */
static int report_invalid_option(int code, const char *word)
{
    if (code == ':')
        return cli_report_usage_error("option %s requires an argument", word);
    if (!optopt)
        return cli_report_usage_error("unknown or ambiguous option %s", word);
    if (optopt < HELP_CODE)
        return cli_report_usage_error("unknown option -%c", optopt);
    return cli_report_usage_error("option %s does not take an argument", word);
}

int cli_run_command(const struct cli_command *command, int argc, char **argv)
{
    size_t option_count = count_options(command);
    struct option long_options[option_count + 3];
    char short_options[3 * option_count + sizeof "+:h"];
    fill_getopt_tables(command, long_options, short_options);
    for (int code; (code = getopt_long(argc, argv, short_options, long_options, NULL)) != -1;) {
        const struct cli_option *option = find_option(command, code);
        if (option) {
            int status = store_option(option, optarg ?: option->default_argument ?: option->name);
            if (status)
                return status;
        } else if (code == HELP_CODE || code == 'h') {
            help_print_usage(command);
            return 0;
        } else if (code == VERSION_CODE) {
            /* Scripts compare the output of `darshan-NAME --version` with upstream's release numbers. */
            strchr(cli_program_name, ' ') ? help_print_version() : (void)puts(DLOG_INTERFACE_LEVEL);
            return 0;
        } else {
            return report_invalid_option(code, argv[optind - 1]);
        }
    }
    int operand_count = argc - optind;
    if (operand_count < command->min_operands)
        return cli_report_usage_error("missing operand: expected %s", command->operands);
    if (operand_count > command->max_operands)
        return cli_report_usage_error("unexpected operand '%s'", argv[optind + command->max_operands]);
    return command->run(operand_count, argv + optind);
}
