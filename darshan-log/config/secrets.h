/* Masks passwords and access tokens in a command line. Logs are often readable by a site's staff, and are
 * shared. */
#ifndef DARSHAN_LOG_CONFIG_SECRETS_H
#define DARSHAN_LOG_CONFIG_SECRETS_H

#include <stddef.h>

/* Joins the NUL-terminated strings in the `length` bytes of `arguments` with spaces, and replaces each value
 * that looks like a secret with "***". A result that does not fit `size` ends in "<TRUNCATED>". */
void dlog_format_masked_command(char *text, size_t size, const char *arguments, size_t length);

#endif
