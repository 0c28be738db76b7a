#include "darshan-util/cli/help/completion.h"

#include "darshan-util/cli/dispatch.h"

#include <stdio.h>
#include <string.h>

/* Prints the first word of every command name, or the second word of each command in the group `words[0]`. */
static void print_command_names(const struct cli_command *const *commands, int word_count, char **words)
{
    size_t length = word_count ? strlen(words[0]) : 0;
    EACH_COMMAND (entry, commands) {
        const char *name = (*entry)->name;
        if (!word_count)
            printf("%.*s\n", (int)strcspn(name, " "), name);
        else if (word_count == 1 && !strncmp(name, words[0], length) && name[length] == ' ')
            puts(name + length + 1);
    }
}

void help_print_completions(const struct cli_command *const *commands, int word_count, char **words,
                            const char *partial_word)
{
    int name_word_count;
    const struct cli_command *command = cli_find_command(commands, word_count, words, &name_word_count);
    if (!command) {
        print_command_names(commands, word_count, words);
        return;
    }
    const char *previous_word = words[word_count - 1];
    EACH_OPTION (option, command) {
        if (*partial_word == '-')
            printf("--%s\n", option->name);
        else if (!strncmp(previous_word, "--", 2) && !strcmp(previous_word + 2, option->name) &&
                 option->choice)
            for (const char *cursor = option->argument_name; *cursor; cursor++)
                putchar(*cursor == '|' ? '\n' : *cursor);
    }
    puts(*partial_word == '-' ? "--help" : "");
}
