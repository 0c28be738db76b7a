/* The description of a subcommand. Its option parsing, --help, man page and shell completion are all
 * generated from it. To add a subcommand, define `const struct cli_command NAME_command` in a new file, and
 * list it in commands.c and local.mk. */
#ifndef DARSHAN_UTIL_CLI_COMMAND_H
#define DARSHAN_UTIL_CLI_COMMAND_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Exit statuses. The last two are those that a shell returns if exec fails. */
enum { CLI_EXIT_FAILURE = 1, CLI_EXIT_USAGE = 2, CLI_EXIT_CANNOT_EXECUTE = 126, CLI_EXIT_NOT_FOUND = 127 };

/* The maximum operand count of a command that accepts any number. */
enum { CLI_UNLIMITED_OPERANDS = INT_MAX };

struct cli_string_list {
    const char **items;
    size_t count;
};

/* Set exactly one of `flag`, `text`, `number`, `choice` and `list`. The variable that it points to is
 * unchanged if the option is not given. */
struct cli_option {
    const char *name; /* long option name without "--"; NULL terminates the table */
    const char
        *argument_name; /* NULL for a flag; a placeholder such as "FILE"; or choices such as "csv|jsonl" */
    const char *help;
    bool *flag;
    const char **text;
    int64_t *number;
    int *choice; /* receives the 0-based index of the argument among the choices in `argument_name` */
    struct cli_string_list
        *list;       /* receives each argument of a repeatable option, or its name if it takes none */
    char short_name; /* the short option, or 0 */
    const char *default_argument; /* makes the argument optional, and is used when it is omitted */
};

struct cli_command {
    const char *name;     /* "parser", or a group and a name such as "archive index" */
    const char *operands; /* operand synopsis printed in the usage line */
    const char *summary;  /* one-line description, in lower case */
    /* Help text: paragraphs separated by blank lines. A paragraph that begins with a space is not wrapped. */
    const char *description;
    const struct cli_option *options;
    int min_operands, max_operands; /* the valid range of the operand count */
    bool wraps_command;             /* option parsing stops at the first operand */
    bool has_upstream_name; /* also installed as darshan-NAME; add it to classic_commands in ../local.mk */
    /* `operands` is NULL-terminated. Returns the exit status. The caller checks stdout for write errors. */
    int (*run)(int operand_count, char **operands);
};

/* `commands` is a NULL-terminated array of pointers. */
#define EACH_COMMAND(entry, commands) \
    for (const struct cli_command *const *entry = (commands); *entry; entry++)
#define EACH_OPTION(option, command) \
    for (const struct cli_option *option = (command)->options; option && option->name; option++)

#endif
