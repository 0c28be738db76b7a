/* darshan help: prints a command's usage, writes the man pages, or lists completions for a shell. */
#include "darshan-util/cli/commands.h"
#include "darshan-util/cli/dispatch.h"
#include "darshan-util/cli/help/completion.h"
#include "darshan-util/cli/help/man-pages.h"
#include "darshan-util/cli/help/usage.h"
#include "darshan-util/cli/messages.h"

static const char *man_directory, *partial_word;

static int run_help(int word_count, char **words)
{
    int name_word_count;
    const struct cli_command *command = cli_find_command(cli_commands, word_count, words, &name_word_count);
    if (man_directory) {
        help_write_man_pages(cli_commands, man_directory);
    } else if (partial_word) {
        help_print_completions(cli_commands, word_count, words, partial_word);
    } else if (command) {
        cli_set_subcommand_name(command->name);
        help_print_usage(command);
    } else if (!word_count || cli_is_command_group(cli_commands, words[0])) {
        help_print_overview(stdout, cli_commands, word_count ? words[0] : "");
    } else {
        return cli_report_usage_error("unknown command '%s'", words[0]);
    }
    return 0;
}

const struct cli_command help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "print the usage and options of a command",
    .options =
        (const struct cli_option[]){
            {"man", "DIR", "write all man pages into DIR", .text = &man_directory},
            {"complete", "WORD",
             "for shell completion: list the candidates for WORD, the partial word after the operands",
             .text = &partial_word},
            {0},
        },
    .max_operands = CLI_UNLIMITED_OPERANDS,
    .wraps_command = true,
    .run = run_help,
};
