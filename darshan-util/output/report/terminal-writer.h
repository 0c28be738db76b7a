/* Writes colored, wrapped and abbreviated text to a terminal or a file. */
#ifndef DARSHAN_UTIL_OUTPUT_REPORT_TERMINAL_WRITER_H
#define DARSHAN_UTIL_OUTPUT_REPORT_TERMINAL_WRITER_H

#include <stdbool.h>
#include <stdio.h>

struct terminal_style {
    bool color, unicode;
    int width; /* in columns */
};

struct terminal {
    FILE *file;
    struct terminal_style style;
};

/* ANSI SGR codes. */
enum text_attribute {
    PLAIN = 0,
    BOLD = 1,
    FAINT = 2,
    RED = 31,
    GREEN = 32,
    YELLOW = 33,
    BLUE = 34,
    MAGENTA = 35
};

/* Enables color if `file` is a terminal, unless NO_COLOR is set or TERM is "dumb", and Unicode if the locale
 * is UTF-8. The width is the terminal's, within limits. */
struct terminal_style terminal_detect_style(FILE *file);

void terminal_set_attribute(const struct terminal *terminal, enum text_attribute attribute);

/* Does not escape its arguments. Resets the attribute afterwards. */
__attribute__((format(printf, 3, 4))) void terminal_print_styled(const struct terminal *terminal,
                                                                 enum text_attribute attribute,
                                                                 const char *format, ...);

/* Prints `text` escaped. If it is longer than `max_length` bytes, its middle is replaced by "...". */
void terminal_print_abbreviated(const struct terminal *terminal, const char *text, int max_length);

/* Prints `text` escaped and word-wrapped, followed by a newline. The cursor is at `column`; continuation
 * lines are indented by `indent`. */
void terminal_print_wrapped(const struct terminal *terminal, const char *text, int column, int indent);

#endif
