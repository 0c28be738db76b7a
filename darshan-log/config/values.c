#include "darshan-log/config/values.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/rank-range.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/format/module-table.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool dlog_record_setting_error(const struct setting_parser *parser, const char *format, ...)
{
    char *message = parser->settings->first_error;
    const size_t size = sizeof parser->settings->first_error;
    if (parser->settings->error_count++)
        return false;
    size_t prefix_length = parser->line
                               ? snprintf(message, size, "%.200s, line %d: ", parser->source, parser->line)
                               : snprintf(message, size, "%.200s: ", parser->source);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + prefix_length, size - prefix_length, format, arguments);
    va_end(arguments);
    return false;
}

void *dlog_reserve_setting_memory(const struct setting_parser *parser, size_t size)
{
    struct dlog_settings *settings = parser->settings;
    if (!settings->large_arena && size + 8 > sizeof settings->arena - settings->arena_used &&
        (settings->large_arena = dlog_allocate_pages(DLOG_LARGE_ARENA_SIZE)))
        settings->arena_used = 0;
    size_t capacity = settings->large_arena ? DLOG_LARGE_ARENA_SIZE : sizeof settings->arena;
    if (size + 8 <= capacity - settings->arena_used)
        return (settings->large_arena ?: settings->arena) + settings->arena_used;
    dlog_record_setting_error(parser,
                              "cannot allocate %zu bytes for the settings: %zu of %zu bytes are in use",
                              size + 8, (size_t)settings->arena_used, capacity);
    return NULL;
}

void dlog_commit_setting_memory(const struct setting_parser *parser, size_t size)
{
    parser->settings->arena_used += (size + 7) & ~(size_t)7;
}

char *dlog_copy_setting_text(const struct setting_parser *parser, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = dlog_reserve_setting_memory(parser, size);
    if (copy) {
        memcpy(copy, text, size);
        dlog_commit_setting_memory(parser, size);
    }
    return copy;
}

static int convert_to_lowercase(char character)
{
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

bool dlog_equals_ignoring_case(const char *first, const char *second)
{
    while (*first && convert_to_lowercase(*first) == convert_to_lowercase(*second))
        first++, second++;
    return *first == *second;
}

char *dlog_trim_whitespace(char *text)
{
    text += strspn(text, DLOG_WHITESPACE);
    for (char *end = strchr(text, '\0'); end > text && strchr(DLOG_WHITESPACE, end[-1]);)
        *--end = '\0';
    return text;
}

/* Removes and returns the first whitespace-separated field of `*remaining`. Whitespace next to a comma does
 * not end the field. */
static char *split_field(char **remaining)
{
    char *field = *remaining, *end = field;
    for (;;) {
        end += strcspn(end, DLOG_WHITESPACE);
        *remaining = end + strspn(end, DLOG_WHITESPACE);
        if (!**remaining || (**remaining != ',' && end[-1] != ','))
            break;
        end = *remaining;
    }
    *end = '\0';
    return field;
}

char *dlog_split_list_item(char **remaining)
{
    while (**remaining) {
        char *item = *remaining, *end = item;
        for (; *end && *end != ','; end++) {
            char *closing_bracket = *end == '{' ? strchr(end, '}') : *end == '[' ? strchr(end, ']') : NULL;
            end = closing_bracket ? closing_bracket : end + (*end == '\\' && end[1]);
        }
        *remaining = end + (*end != '\0');
        *end = '\0';
        if (*(item = dlog_trim_whitespace(item)))
            return item;
    }
    return NULL;
}

/* Does not use strtod, whose decimal separator depends on the locale that the job has set. */
static bool parse_number(const struct setting_parser *parser, const struct setting *setting, const char *text,
                         double *number)
{
    static const char digits[] = "0123456789";
    const char *cursor = text;
    double value = 0, scale = 1;
    size_t integer_digits = strspn(cursor, digits),
           fraction_digits = cursor[integer_digits] == '.' ? strspn(cursor + integer_digits + 1, digits) : 0;
    for (const char *end = cursor + integer_digits + (cursor[integer_digits] == '.') + fraction_digits;
         cursor < end; cursor++)
        value = *cursor == '.' ? value : value * 10 + (*cursor - '0');
    long exponent = (*cursor | 0x20) == 'e' && cursor[1] ? strtol(cursor + 1, (char **)&cursor, 10) : 0;
    exponent = exponent < -99 || exponent > 99 ? 99 : exponent - (long)fraction_digits;
    for (long i = labs(exponent); i > 0; i--)
        scale *= 10;
    value = exponent < 0 ? value / scale : value * scale;
    if (*cursor || !(integer_digits + fraction_digits) ||
        !(value >= setting->minimum && value <= setting->maximum))
        return dlog_record_setting_error(parser, "'%.80s' is not a number from %.0f to %.0f", text,
                                         setting->minimum, setting->maximum);
    *number = value;
    return true;
}

static uint64_t parse_module_list(const struct setting_parser *parser, char *list)
{
    uint64_t modules = 0;
    if (!*list)
        dlog_record_setting_error(parser, "the module list is missing; expected module names or *");
    for (const char *name; (name = dlog_split_list_item(&list));) {
        uint64_t module_bits = !strcmp(name, "*")                         ? UINT64_MAX
                               : dlog_equals_ignoring_case(name, "MPIIO") ? 1 << DLOG_MPIIO
                                                                          : 0;
        for (int id = 0; id < DLOG_SLOTS; id++)
            if (dlog_modules[id].name && dlog_equals_ignoring_case(name, dlog_modules[id].name))
                module_bits = (uint64_t)1 << id;
        if (!module_bits)
            dlog_record_setting_error(
                parser, "unknown module '%.80s'; expected a name such as POSIX or MPI-IO, or *", name);
        modules |= module_bits;
    }
    return modules;
}

static bool parse_rank_rule(const struct setting_parser *parser, struct dlog_filter_rule *rule)
{
    struct dlog_rank_interval range = {0, INT64_MAX};
    const char *end = *rule->text == '*' ? rule->text + 1 : dlog_parse_rank_range(rule->text, ":", &range);
    rule->first_rank = range.first;
    rule->last_rank = range.last;
    return (!*end && rule->first_rank >= 0 && rule->first_rank <= rule->last_rank) ||
           dlog_record_setting_error(parser, "'%.80s' is not a rank or a range such as 4:7", rule->text);
}

/* Name rules accumulate over all sources. Other rules replace those of sources with a lower precedence. */
static void remove_overridden_rules(const struct setting_parser *parser, enum dlog_filter_subject subject)
{
    for (struct dlog_filter_rule **link = &parser->settings->rules; subject != DLOG_BY_NAME && *link;) {
        if ((*link)->subject == subject && (*link)->precedence < (int)parser->precedence)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
}

static void parse_filter_rules(const struct setting_parser *parser, const struct setting *setting,
                               char *value)
{
    remove_overridden_rules(parser, setting->subject);
    char *list = setting->subject == DLOG_BY_NAME ? split_field(&value) : value;
    uint64_t modules = setting->subject == DLOG_BY_NAME ? parse_module_list(parser, value) : UINT64_MAX;
    for (char *item; (item = dlog_split_list_item(&list));) {
        struct dlog_filter_rule *rule =
            dlog_reserve_setting_memory(parser, sizeof *rule + DLOG_MAX_REGEX_STATES * sizeof *rule->regex);
        const char *error = NULL;
        size_t state_count = 0;
        if (!rule)
            return;
        *rule = (struct dlog_filter_rule){parser->settings->rules,   setting->subject, parser->precedence,
                                          setting->type == INCLUDES, modules,          .text = item};
        if (rule->subject == DLOG_BY_MODULE)
            rule->modules = parse_module_list(parser, item);
        else if (rule->subject != DLOG_BY_RANK)
            state_count = dlog_regex_compile(rule->regex, item, &error);
        else if (!parse_rank_rule(parser, rule))
            continue;
        if (error) {
            dlog_record_setting_error(parser, "invalid regular expression '%.80s': %s", item, error);
            continue;
        }
        dlog_commit_setting_memory(parser, sizeof *rule + state_count * sizeof *rule->regex);
        parser->settings->rules = rule;
    }
}

static void parse_max_records(const struct setting_parser *parser, const struct setting *setting, char *value)
{
    double limit = 0;
    uint64_t modules =
        parse_number(parser, setting, split_field(&value), &limit) ? parse_module_list(parser, value) : 0;
    for (int id = 0; id < DLOG_SLOTS; id++)
        if (modules >> id & 1)
            parser->settings->max_records[id] = (int64_t)limit;
}

const char *dlog_parse_setting_path(const struct setting_parser *parser, const char *value)
{
    char path[PATH_MAX];
    if (!*value)
        return NULL;
    if (dlog_make_absolute_path(path, value))
        return dlog_copy_setting_text(parser, path);
    dlog_record_setting_error(parser, "cannot make '%.80s' (%zu bytes) an absolute path of at most %d bytes",
                              value, strlen(value), PATH_MAX - 1);
    return NULL;
}

/* Returns 0 for a word that means off, 1 for a word that means on, and -1 for any other `text`. */
static int parse_boolean_word(const char *text)
{
    static const char words[][6] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(words); i++)
        if (dlog_equals_ignoring_case(text, words[i]))
            return (int)(i % 2);
    return -1;
}

static void parse_flag(const struct setting_parser *parser, const struct setting *setting, const char *value,
                       bool *flag)
{
    bool is_variable = parser->precedence == ENVIRONMENT;
    int word = parse_boolean_word(value);
    if (!is_variable && *value && word < 0)
        dlog_record_setting_error(parser, "%s is '%.80s', expected yes or no", setting->key, value);
    else
        *flag = word != 0 || (is_variable && setting->type != BOOLEAN);
}

static const char *parse_trace_mode(const struct setting_parser *parser, const char *value)
{
    static const char *const modes[] = {"exact", "pattern"};
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(modes); i++)
        if (dlog_equals_ignoring_case(value, modes[i]))
            return modes[i];
    if (*value && parse_boolean_word(value) != 0)
        dlog_record_setting_error(parser, "trace mode is '%.80s', expected exact, pattern or off", value);
    return NULL;
}

void dlog_apply_setting(const struct setting_parser *parser, const struct setting *setting, char *value)
{
    void *field = (char *)parser->settings + setting->field_offset;
    if (!value)
        return;
    value = dlog_trim_whitespace(value);
    if (dlog_is_flag_setting(setting))
        parse_flag(parser, setting, value, field);
    else if (setting->type == TEXT)
        *(const char **)field = *value ? value : NULL;
    else if (setting->type == TRACE)
        *(const char **)field = parse_trace_mode(parser, value);
    else if (setting->type == PATH)
        *(const char **)field = dlog_parse_setting_path(parser, value) ?: *(const char **)field;
    else if (setting->type == NUMBER)
        parse_number(parser, setting, value, field);
    else if (setting->type == MAX_RECORDS)
        parse_max_records(parser, setting, value);
    else if (setting->type != UNUSED)
        parse_filter_rules(parser, setting, value);
}
