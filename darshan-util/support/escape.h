/* Escaping of untrusted text, such as file names from a log, for terminals and tab-separated lines. Each byte
 * of a control character, and each byte that is not valid UTF-8, becomes \xHH. */
#ifndef DARSHAN_UTIL_SUPPORT_ESCAPE_H
#define DARSHAN_UTIL_SUPPORT_ESCAPE_H

#include <stdio.h>

/* `out` must hold 4 * length + 1 bytes. Returns a pointer to the terminating NUL. */
char *dlog_escape_text(char *out, const char *text, size_t length);

/* Writes escaped `text` to `file` without allocating. Write errors are reported by ferror(file). */
void dlog_write_escaped(const char *text, FILE *file);

#endif
