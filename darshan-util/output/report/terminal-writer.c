#include "darshan-util/output/report/terminal-writer.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/utf8.h"
#include "darshan-util/support/escape.h"

#include <langinfo.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 110, MIN_WIDTH = 60, MAX_WIDTH = 140 };

struct terminal_style terminal_detect_style(FILE *file)
{
    struct terminal_style style = {.width = DEFAULT_WIDTH};
    struct winsize window_size;
    const char *no_color = getenv("NO_COLOR"), *terminal_type = getenv("TERM");
    style.color = isatty(fileno(file)) && !(no_color && *no_color) &&
                  !(terminal_type && !strcmp(terminal_type, "dumb"));
    if (ioctl(fileno(file), TIOCGWINSZ, &window_size) == 0 && window_size.ws_col)
        style.width = DLOG_CLAMP(window_size.ws_col, MIN_WIDTH, MAX_WIDTH);
    locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
    if (locale) {
        style.unicode = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
        freelocale(locale);
    }
    return style;
}

void terminal_set_attribute(const struct terminal *terminal, enum text_attribute attribute)
{
    if (terminal->style.color)
        fprintf(terminal->file, "\033[%dm", attribute);
}

void terminal_print_styled(const struct terminal *terminal, enum text_attribute attribute, const char *format,
                           ...)
{
    va_list arguments;
    va_start(arguments, format);
    terminal_set_attribute(terminal, attribute);
    vfprintf(terminal->file, format, arguments);
    terminal_set_attribute(terminal, PLAIN);
    va_end(arguments);
}

void terminal_print_abbreviated(const struct terminal *terminal, const char *text, int max_length)
{
    size_t length = strlen(text);
    if (length <= (size_t)max_length) {
        dlog_write_escaped(text, terminal->file);
        return;
    }
    char prefix[4 * MAX_WIDTH];
    size_t prefix_length = MIN(max_length / 3, MAX_WIDTH - 1);
    const char *suffix = text + length - (max_length - prefix_length - 3);
    while (prefix_length > 0 && dlog_is_utf8_continuation(text[prefix_length]))
        prefix_length--;
    while (dlog_is_utf8_continuation(*suffix))
        suffix++;
    dlog_escape_text(prefix, text, prefix_length);
    fprintf(terminal->file, "%s...", prefix);
    dlog_write_escaped(suffix, terminal->file);
}

void terminal_print_wrapped(const struct terminal *terminal, const char *text, int column, int indent)
{
    char word[4 * MAX_WIDTH + 1];
    for (bool is_first = true; *text; is_first = false) {
        size_t length = strcspn(text, " ");
        length = MIN(length, MAX_WIDTH);
        int word_width = dlog_escape_text(word, text, length) - word;
        if (!is_first && column + 1 + word_width > terminal->style.width)
            column = fprintf(terminal->file, "\n%*s", indent, "") - 1;
        else if (!is_first)
            column += fprintf(terminal->file, " ");
        column += fprintf(terminal->file, "%s", word);
        text += length + strspn(text + length, " ");
    }
    fputc('\n', terminal->file);
}
