/* Parses the value of one setting into its field or its filter rules. Only this directory uses this header.
 */
#ifndef DARSHAN_LOG_CONFIG_VALUES_H
#define DARSHAN_LOG_CONFIG_VALUES_H

#include "darshan-log/config/settings.h"

#define DLOG_WHITESPACE " \t\r\v\f"

enum setting_type {
    FLAG,    /* a flag of upstream Darshan: on if its variable has any value; its key takes no value */
    BOOLEAN, /* a flag that 0, no, false and off turn off */
    FLAG_WITH_BOOLEAN_KEY, /* FLAG in the environment, and BOOLEAN in a file, where upstream lacks the key */
    TEXT,
    TRACE,
    PATH,
    NUMBER,
    EXCLUDES,
    INCLUDES,
    MAX_RECORDS,
    UNUSED
};

/* The sources of settings, in ascending order of precedence. */
enum setting_precedence { BUILD_DEFAULTS, SITE_FILE, USER_FILE, ENVIRONMENT };

struct setting {
    /* The setting's names in the environment and in the file; either may be null. */
    const char *variable, *key;
    enum setting_type type;
    union {
        size_t field_offset; /* byte offset of the setting's field in struct dlog_settings */
        size_t subject;      /* for EXCLUDES and INCLUDES: an enum dlog_filter_subject */
    };
    const char *default_value;
    double minimum, maximum;
};

struct setting_parser {
    struct dlog_settings *settings;
    enum setting_precedence precedence;
    const char *source; /* the name of the variable or the path of the file, for error messages */
    int line;           /* line number in the file; 0 if the source is not a line of a file */
};

static inline bool dlog_is_flag_setting(const struct setting *setting)
{
    return setting->type == FLAG || setting->type == BOOLEAN || setting->type == FLAG_WITH_BOOLEAN_KEY;
}

/* `value` must live as long as the settings, and is modified. A null `value` is ignored. */
void dlog_apply_setting(const struct setting_parser *parser, const struct setting *setting, char *value);
/* Returns a copy of `value` as an absolute path, because the job can change its working directory. Returns
 * null if `value` is empty or invalid. */
const char *dlog_parse_setting_path(const struct setting_parser *parser, const char *value);
/* Counts an invalid setting, and stores the message if it is the first. Always returns false. */
__attribute__((format(printf, 2, 3))) bool dlog_record_setting_error(const struct setting_parser *parser,
                                                                     const char *format, ...);

/* Returns the free space of the settings' arena, or null if it is less than `size` bytes. The next call
 * returns the same space, except for the bytes that dlog_commit_setting_memory has allocated in between. */
void *dlog_reserve_setting_memory(const struct setting_parser *parser, size_t size);
void dlog_commit_setting_memory(const struct setting_parser *parser, size_t size);
char *dlog_copy_setting_text(const struct setting_parser *parser, const char *text);

/* Compares ASCII letters only. The result of strcasecmp depends on the job's locale. */
bool dlog_equals_ignoring_case(const char *first, const char *second);
char *dlog_trim_whitespace(char *text);
/* Removes and returns the first non-empty item of the comma-separated list `*remaining`, or returns null. A
 * comma inside {} or [] is part of a regular expression, and does not separate items. */
char *dlog_split_list_item(char **remaining);

#endif
