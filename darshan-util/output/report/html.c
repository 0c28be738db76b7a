#include "darshan-util/output/report/html.h"
#include "darshan-util/output/report/json-document.h"
#include "darshan-util/output/report/terminal.h"

#include <stdlib.h>
#include <string.h>

static const unsigned char style_sheet[] = {
#include "page-style.inc"
    0};
static const unsigned char scripts[] = {
#include "page-scripts.inc"
    0};

/* Replaces each '<' and '&' in `text`. Only '<' can start markup or end the enclosing element. */
static void write_escaped_markup(FILE *file, const char *text, const char *less_than_escape,
                                 const char *ampersand_escape)
{
    while (*text) {
        text += fwrite(text, 1, strcspn(text, "<&"), file);
        if (ferror(file))
            return;
        if (*text)
            fputs(*text++ == '<' ? less_than_escape : ampersand_escape, file);
    }
}

/* Returns the terminal report, for mail clients and other viewers that run no scripts. The caller frees it.
 * Returns null if allocation fails. */
static char *format_noscript_text(const struct report *report)
{
    char *text = NULL;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        return NULL;
    struct report short_report = *report;
    short_report.max_list_length = 0;
    bool succeeded =
        report_print_text(file, &short_report, (struct terminal_style){.unicode = true, .width = 100});
    if (fclose(file) == 0 && succeeded)
        return text;
    free(text);
    return NULL;
}

bool report_write_html(FILE *file, const struct report *report)
{
    char *json = report_format_json(report), *noscript_text = format_noscript_text(report);
    bool succeeded = json && noscript_text;
    if (succeeded) {
        fprintf(file,
                "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<title>I/O report</title>\n<style>\n%s</style>\n"
                "<body>\n<div id=\"tooltip\" role=\"tooltip\" hidden></div>\n<noscript><pre>\n",
                style_sheet);
        write_escaped_markup(file, noscript_text, "&lt;", "&amp;");
        fputs("</pre></noscript>\n<script id=\"report\" type=\"application/json\">", file);
        write_escaped_markup(file, json, "\\u003c", "&");
        fprintf(file, "</script>\n<script>\n%s</script>\n</html>\n", scripts);
    }
    free(noscript_text);
    free(json);
    return succeeded && !ferror(file);
}
