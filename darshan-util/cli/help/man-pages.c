#include "darshan-util/cli/help/man-pages.h"

#include "darshan-util/cli/help/usage.h"
#include "darshan-util/cli/messages.h"

#include <string.h>

enum { PAGE_NAME_SIZE = 128 };

/* Prints one text line, escaping the characters that roff would interpret. */
static void print_roff_text(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if ((!i || text[i - 1] == '\n') && (text[i] == '.' || text[i] == '\''))
            fputs("\\&", stdout);
        const char *escape = text[i] == '\\'   ? "\\e"
                             : text[i] == '-'  ? "\\-"
                             : text[i] == '\'' ? "\\(aq"
                                               : NULL;
        escape ? fputs(escape, stdout) : putchar(text[i]);
    }
    putchar('\n');
}

static void print_roff_paragraph(const char *paragraph, size_t length)
{
    puts(*paragraph == ' ' ? ".PP\n.nf" : ".PP");
    print_roff_text(paragraph, length);
    if (*paragraph == ' ')
        puts(".fi");
}

static void print_roff_item(const char *label, const char *help)
{
    fputs(".TP\n.B ", stdout);
    print_roff_text(label, strlen(label));
    print_roff_text(help, strlen(help));
}

static const char *format_page_name(char page[PAGE_NAME_SIZE], const struct cli_command *command)
{
    snprintf(page, PAGE_NAME_SIZE, "darshan-%s", command->name);
    for (char *space; (space = strchr(page, ' '));)
        *space = '-';
    return page;
}

static void begin_page(const char *directory, const char *page, const char *summary)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.1", directory, page);
    if (fflush(stdout) != 0 || !freopen(path, "w", stdout))
        cli_exit_with_error("cannot write %s: %m", path);
    printf(".TH %s 1 \"\" \"%s\" \"Darshan manual\"\n.SH NAME\n%s \\- ", page, PACKAGE_STRING, page);
    print_roff_text(summary, strlen(summary));
    puts(".SH SYNOPSIS");
}

void help_write_man_pages(const struct cli_command *const *commands, const char *directory)
{
    char page[PAGE_NAME_SIZE];
    begin_page(directory, "darshan", HELP_SUMMARY);
    puts(".B darshan\nCOMMAND [OPTION...] [OPERAND...]\n.SH COMMANDS");
    EACH_COMMAND (entry, commands) {
        print_roff_item((*entry)->name, (*entry)->summary);
        printf(".RB ( %s (1))\n", format_page_name(page, *entry));
    }
    EACH_COMMAND (entry, commands) {
        const struct cli_command *command = *entry;
        begin_page(directory, format_page_name(page, command), command->summary);
        printf(".B darshan%c%s\n[OPTION...] ", command->has_upstream_name ? '-' : ' ', command->name);
        print_roff_text(command->operands, command->operands ? strlen(command->operands) : 0);
        puts(command->description ? ".SH DESCRIPTION" : ".");
        help_print_paragraphs(command->description, print_roff_paragraph);
        puts(".SH OPTIONS");
        help_print_options(command, print_roff_item);
        puts(".SH SEE ALSO\n.BR darshan (1)");
    }
}
