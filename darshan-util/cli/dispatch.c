#include "darshan-util/cli/dispatch.h"

#include "darshan-util/cli/help/usage.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/cli/options.h"
#include "darshan-util/cli/output.h"

#include <string.h>

char **cli_arguments;

const struct cli_command *cli_find_command(const struct cli_command *const *commands, int word_count,
                                           char **words, int *name_word_count)
{
    EACH_COMMAND (entry, commands) {
        const char *name = (*entry)->name;
        size_t length = strcspn(name, " ");
        *name_word_count = name[length] ? 2 : 1;
        if (word_count >= *name_word_count && !strncmp(name, words[0], length) && !words[0][length] &&
            (*name_word_count == 1 || !strcmp(name + length + 1, words[1])))
            return *entry;
    }
    return NULL;
}

bool cli_is_command_group(const struct cli_command *const *commands, const char *word)
{
    size_t length = strlen(word);
    EACH_COMMAND (entry, commands)
        if (!strncmp((*entry)->name, word, length) && (*entry)->name[length] == ' ')
            return true;
    return false;
}

/* Handles a command line that names no command: --help, --version or a usage error. */
static int run_without_command(const struct cli_command *const *commands, int argc, char **argv)
{
    const char *group = argc > 1 && cli_is_command_group(commands, argv[1]) ? argv[1] : "";
    const char *word = argv[*group ? 2 : 1];
    if (!word || !strcmp(word, "--help") || !strcmp(word, "-h")) {
        help_print_overview(word ? stdout : stderr, commands, group);
        return word ? 0 : CLI_EXIT_USAGE;
    }
    if (strcmp(word, "--version") != 0)
        return cli_report_usage_error("unknown command '%s%s%s'", group, *group ? " " : "", word);
    help_print_version();
    return 0;
}

static int find_and_run_command(const struct cli_command *const *commands, int argc, char **argv)
{
    static const char link_prefix[] = "darshan-";
    int name_word_count;
    char *program = basename(argv[0]);
    const struct cli_command *command = NULL;
    if (!strncmp(program, link_prefix, strlen(link_prefix)))
        command = cli_find_command(commands, 1, (char *[]){program + strlen(link_prefix)}, &name_word_count);
    if (command) {
        cli_program_name = program;
        return cli_run_command(command, argc, argv);
    }
    command = cli_find_command(commands, argc - 1, argv + 1, &name_word_count);
    if (!command)
        return run_without_command(commands, argc, argv);
    cli_set_subcommand_name(command->name);
    return cli_run_command(command, argc - name_word_count, argv + name_word_count);
}

int cli_dispatch_command(const struct cli_command *const *commands, int argc, char **argv)
{
    cli_arguments = argv;
    int status = argc ? find_and_run_command(commands, argc, argv) : CLI_EXIT_USAGE;
    if (fflush(stdout) != 0 || ferror(stdout))
        cli_exit_on_write_error();
    return status;
}
