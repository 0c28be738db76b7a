/* Reads a configuration file, and splits it into keys and values. */
#ifndef DARSHAN_LOG_CONFIG_CONFIG_FILE_H
#define DARSHAN_LOG_CONFIG_CONFIG_FILE_H

#include "darshan-log/config/values.h"

/* Calls `apply_line` for each line of the file `parser.source` that is not empty or a comment. `value` is
 * trimmed, and lives as long as the settings. A file that cannot be read is a setting error, except for a
 * missing SITE_FILE. */
void dlog_read_config_file(struct setting_parser parser,
                           void (*apply_line)(const struct setting_parser *parser, const char *key,
                                              char *value));

#endif
