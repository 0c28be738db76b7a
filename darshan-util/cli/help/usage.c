#include "darshan-util/cli/help/usage.h"

#include "darshan-log/format.h"
#include "darshan-util/cli/messages.h"

#include <string.h>

enum { LINE_WIDTH = 100, HELP_COLUMN = 30, LABEL_SIZE = 128 };

void help_print_version(void)
{
    puts(PACKAGE_STRING ", with the interfaces of Darshan " DLOG_INTERFACE_LEVEL);
}

void help_print_overview(FILE *file, const struct cli_command *const *commands, const char *group)
{
    fprintf(file, "Usage: darshan COMMAND [OPTION...] [OPERAND...]\ndarshan: %s\n\n", HELP_SUMMARY);
    EACH_COMMAND (entry, commands)
        if (!strncmp((*entry)->name, group, strlen(group)))
            fprintf(file, "  %-16s %s\n", (*entry)->name, (*entry)->summary);
    fputs("\nRun 'darshan COMMAND --help' for the options of a command.\n", file);
}

/* Word-wraps `text` at LINE_WIDTH. The cursor is at column `indent`, and every further line starts there. */
static void print_wrapped_text(const char *text, size_t length, int indent)
{
    const char *end = text + length;
    for (int column = indent; (text += strspn(text, " \n")) < end;) {
        int word_length = (int)strcspn(text, " \n");
        if (column > indent)
            column =
                column + word_length >= LINE_WIDTH ? printf("\n%*s", indent, "") - 1 : column + printf(" ");
        column += printf("%.*s", word_length, text);
        text += word_length;
    }
    putchar('\n');
}

void help_print_paragraphs(const char *description, void (*print)(const char *paragraph, size_t length))
{
    const char *text = description;
    while (text && *(text += strspn(text, "\n"))) {
        const char *end = strstr(text, "\n\n");
        size_t length = end ? (size_t)(end - text) : strlen(text);
        print(text, length - (text[length - 1] == '\n'));
        text += length;
    }
}

static void print_paragraph(const char *paragraph, size_t length)
{
    putchar('\n');
    if (*paragraph == ' ')
        printf("%.*s\n", (int)length, paragraph);
    else
        print_wrapped_text(paragraph, length, 0);
}

static const char *format_option_label(char label[LABEL_SIZE], const struct cli_option *option)
{
    const char *separator = !option->argument_name ? "" : option->default_argument ? "[=" : " ";
    snprintf(label, LABEL_SIZE, "%.*s--%s%s%s%s", option->short_name ? 4 : 0,
             (char[]){'-', option->short_name, ',', ' ', 0}, option->name, separator,
             option->argument_name ? option->argument_name : "", option->default_argument ? "]" : "");
    return label;
}

void help_print_options(const struct cli_command *command, void (*print)(const char *label, const char *help))
{
    char label[LABEL_SIZE];
    bool has_version_option = false;
    EACH_OPTION (option, command) {
        print(format_option_label(label, option), option->help);
        has_version_option |= !strcmp(option->name, "version");
    }
    print("--help", "print this help and exit");
    if (!has_version_option)
        print("--version", "print the version and exit");
}

static void print_option(const char *label, const char *help)
{
    int column = printf("  %s", label);
    if (column > HELP_COLUMN - 2)
        column = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped_text(help, strlen(help), HELP_COLUMN);
}

void help_print_usage(const struct cli_command *command)
{
    printf("Usage: %s [OPTION...] %s\n%s: %s\n", cli_program_name, command->operands ? command->operands : "",
           cli_program_name, command->summary);
    help_print_paragraphs(command->description, print_paragraph);
    puts("\nOptions:");
    help_print_options(command, print_option);
}
