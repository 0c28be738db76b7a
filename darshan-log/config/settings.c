#include "darshan-log/config/settings.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/config/config-file.h"
#include "darshan-log/config/values.h"
#include "darshan-log/format/module-table.h"
#include "darshan-log/format/trace-regions.h"

#include <inttypes.h>
#include <string.h>

#define FIELD(field) \
    { \
        offsetof(struct dlog_settings, field) \
    }
static const struct setting setting_table[] = {
    {"DARSHAN_DISABLE", "DISABLE", FLAG_WITH_BOOLEAN_KEY, FIELD(disable)},
    {"DARSHAN_ENABLE_NONMPI", "ENABLE_NONMPI", FLAG_WITH_BOOLEAN_KEY, FIELD(non_mpi)},
    {"DARSHAN_CONFIG_PATH", NULL, PATH, FIELD(config_path)},
    {"DARSHAN_LOGFILE", NULL, PATH, FIELD(log_file)},
    {"DARSHAN_LOGPATH", "LOGPATH", PATH, FIELD(log_path), DEFAULT_LOG_PATH},
    {"DARSHAN_MMAP_LOGPATH", "MMAP_LOGPATH", PATH, FIELD(state_file_root), "/tmp"},
    {"DARSHAN_LEDGER_DAYS", "LEDGER_DAYS", NUMBER, FIELD(state_file_retention_days), "7", 0, 36500},
    {"DARSHAN_JOBID", "JOBID", TEXT, FIELD(jobid_variable), DEFAULT_JOBID_ENV},
    {"DARSHAN_LOGHINTS", "LOGHINTS", UNUSED},
    {"DARSHAN_MEMALIGN", "MEM_ALIGNMENT", NUMBER, FIELD(memory_alignment), DEFAULT_MEM_ALIGN, 1, 1 << 30},
    {"DARSHAN_MODMEM", "MODMEM", NUMBER, FIELD(module_memory), DEFAULT_MOD_MEM, 0, 1 << 20},
    {"DARSHAN_NAMEMEM", "NAMEMEM", NUMBER, FIELD(name_memory), DEFAULT_NAME_MEM, 0, 1 << 20},
    {NULL, "MAX_RECORDS", MAX_RECORDS, {0}, NULL, 1, 1e12},
    {"DARSHAN_MOD_DISABLE", "MOD_DISABLE", EXCLUDES, {DLOG_BY_MODULE}},
    {"DARSHAN_MOD_ENABLE", "MOD_ENABLE", INCLUDES, {DLOG_BY_MODULE}},
    {NULL, "NAME_EXCLUDE", EXCLUDES, {DLOG_BY_NAME}},
    {NULL, "NAME_INCLUDE", INCLUDES, {DLOG_BY_NAME}},
    {"DARSHAN_EXCLUDE_DIRS", "EXCLUDE_DIRS", TEXT, FIELD(exclude_dirs)},
    {"DARSHAN_APP_EXCLUDE", "APP_EXCLUDE", EXCLUDES, {DLOG_BY_APP}},
    {"DARSHAN_APP_INCLUDE", "APP_INCLUDE", INCLUDES, {DLOG_BY_APP}},
    {"DARSHAN_RANK_EXCLUDE", "RANK_EXCLUDE", EXCLUDES, {DLOG_BY_RANK}},
    {"DARSHAN_RANK_INCLUDE", "RANK_INCLUDE", INCLUDES, {DLOG_BY_RANK}},
    {"DARSHAN_TRACE", "TRACE", TRACE, FIELD(trace)},
    {"DXT_ENABLE_IO_TRACE", NULL, FLAG, FIELD(dxt)},
    {"DARSHAN_DXT_SMALL_IO_TRIGGER", "DXT_SMALL_IO_TRIGGER", NUMBER, FIELD(small_trigger), NULL, 0, 1},
    {"DARSHAN_DXT_UNALIGNED_IO_TRIGGER", "DXT_UNALIGNED_IO_TRIGGER", NUMBER, FIELD(unaligned_trigger), NULL,
     0, 1},
    {"DARSHAN_DISABLE_SHARED_REDUCTION", "DISABLE_SHARED_REDUCTION", FLAG, FIELD(no_reduction)},
    {"DARSHAN_ALL_RANKS_PROFILED", "ALL_RANKS_PROFILED", UNUSED},
    {"DARSHAN_HARDWARE_COUNTERS", "HARDWARE_COUNTERS", BOOLEAN, FIELD(hardware_counters)},
    {"DARSHAN_DUMP_CONFIG", "DUMP_CONFIG", FLAG, FIELD(dump)},
    {"DARSHAN_INTERNAL_TIMING", "INTERNAL_TIMING", FLAG, FIELD(timing)},
};
#define SETTING_TABLE_END (setting_table + DLOG_ARRAY_LENGTH(setting_table))

static void apply_config_line(const struct setting_parser *parser, const char *key, char *value)
{
    const struct setting *setting = setting_table;
    while (setting < SETTING_TABLE_END && (!setting->key || !dlog_equals_ignoring_case(setting->key, key)))
        setting++;
    if (setting == SETTING_TABLE_END)
        dlog_record_setting_error(parser, "unknown setting '%.80s'; expected a key such as MODMEM", key);
    else if (*value == '=')
        dlog_record_setting_error(parser, "unexpected '='; expected '%s VALUE'", setting->key);
    else if (*value == '"' || *value == '\'')
        dlog_record_setting_error(parser, "the value of %s must not be quoted, but is %.80s", setting->key,
                                  value);
    else if (setting->type == FLAG && *value)
        dlog_record_setting_error(parser, "%s takes no value, but has '%.80s'", setting->key, value);
    else if (!dlog_is_flag_setting(setting) && setting->type != UNUSED && !*value)
        dlog_record_setting_error(parser, "%s needs a value; expected '%s VALUE'", setting->key,
                                  setting->key);
    else
        dlog_apply_setting(parser, setting, value);
}

static void read_environment(struct dlog_settings *settings)
{
    for (const struct setting *setting = setting_table; setting < SETTING_TABLE_END; setting++) {
        struct setting_parser parser = {settings, ENVIRONMENT, setting->variable};
        const char *value = setting->variable ? dlog_getenv(setting->variable) : NULL;
        if (value)
            dlog_apply_setting(&parser, setting, dlog_copy_setting_text(&parser, value));
    }
    char names[] = DEFAULT_LOG_PATH_BY_ENV, *remaining = names;
    for (const char *name; !settings->flat_log_path && (name = dlog_split_list_item(&remaining));)
        settings->flat_log_path = dlog_parse_setting_path(
            &(struct setting_parser){settings, ENVIRONMENT, name}, dlog_getenv(name) ?: "");
}

void dlog_settings_read(struct dlog_settings *settings)
{
    const uint64_t dxt_bits = 1 << DLOG_DXT_POSIX | 1 << DLOG_DXT_MPIIO;
    struct setting_parser defaults = {settings, BUILD_DEFAULTS, "the build's defaults"};
    for (const struct setting *setting = setting_table; setting < SETTING_TABLE_END; setting++)
        if (setting->default_value && *setting->default_value)
            dlog_apply_setting(&defaults, setting, dlog_copy_setting_text(&defaults, setting->default_value));
    dlog_read_config_file((struct setting_parser){settings, SITE_FILE, DLOG_SITE_CONFIG_PATH},
                          apply_config_line);
    settings->is_disabled_by_site = settings->disable;
    const char *config_path = dlog_getenv("DARSHAN_CONFIG_PATH");
    if (config_path && *config_path && !settings->is_disabled_by_site)
        dlog_read_config_file((struct setting_parser){settings, USER_FILE, config_path}, apply_config_line);
    read_environment(settings);

    /* The disabled modules, and the explicitly enabled ones. DXT is disabled by default. */
    uint64_t module_masks[2] = {dxt_bits, settings->dxt ? dxt_bits : 0};
    for (const struct dlog_filter_rule *rule = settings->rules; rule; rule = rule->next)
        if (rule->subject == DLOG_BY_MODULE)
            module_masks[rule->includes] |= rule->modules;
    settings->buffer_alignment = (uint64_t)settings->memory_alignment ?: 1;
    settings->modules = (~module_masks[0] | module_masks[1]) & (BUILT_MODULES);
    settings->trace_regions = settings->modules & dxt_bits;
    if (settings->trace)
        settings->trace_regions |= dlog_get_trace_bit(*settings->trace == 'e' ? DLOG_EXACT : DLOG_PATTERN);
}

void dlog_settings_free(struct dlog_settings *settings)
{
    if (settings->large_arena)
        munmap(settings->large_arena, DLOG_LARGE_ARENA_SIZE);
}

static void print_module_list(uint64_t modules)
{
    for (int id = 0, printed_count = 0; id < DLOG_SLOTS; id++)
        if (modules >> id & 1 && dlog_modules[id].name)
            dlog_print_to_stderr("%s%s", printed_count++ ? "," : " ", dlog_modules[id].name);
    dlog_print_to_stderr("\n");
}

void dlog_settings_dump(const struct dlog_settings *settings)
{
    dlog_print_to_stderr("# SITE_CONFIG_PATH = %s\n", DLOG_SITE_CONFIG_PATH);
    for (const struct setting *setting = setting_table; setting < SETTING_TABLE_END; setting++) {
        const char *name = setting->key ?: setting->variable;
        const void *field = (const char *)settings + setting->field_offset;
        if (dlog_is_flag_setting(setting))
            dlog_print_to_stderr("# %s = %s\n", name, *(const bool *)field ? "yes" : "no");
        else if (setting->type == TEXT || setting->type == TRACE || setting->type == PATH)
            dlog_print_to_stderr("# %s = %s\n", name, *(const char *const *)field ?: "");
        else if (setting->type == NUMBER)
            dlog_print_to_stderr("# %s = %g\n", name, *(const double *)field);
        for (int id = 0; setting->type == MAX_RECORDS && id < DLOG_SLOTS; id++)
            if (settings->max_records[id] && dlog_modules[id].name)
                dlog_print_to_stderr("# %s = %" PRId64 " %s\n", name, settings->max_records[id],
                                     dlog_modules[id].name);
        for (const struct dlog_filter_rule *rule = settings->rules; rule; rule = rule->next) {
            if (setting->type != (rule->includes ? INCLUDES : EXCLUDES) || setting->subject != rule->subject)
                continue;
            dlog_print_to_stderr("# %s = %s", name, rule->text);
            print_module_list(rule->subject == DLOG_BY_NAME ? rule->modules : 0);
        }
    }
    dlog_print_to_stderr("# MODULES =");
    print_module_list(settings->modules);
}

bool dlog_excludes_text(const struct dlog_settings *settings, enum dlog_filter_subject subject,
                        uint64_t module_bit, const char *text, size_t length, bool excluded)
{
    for (const struct dlog_filter_rule *rule = settings->rules; rule; rule = rule->next) {
        if (rule->subject != subject || !(rule->modules & module_bit) || (excluded && !rule->includes) ||
            !dlog_regex_matches(rule->regex, text, length))
            continue;
        if (rule->includes)
            return false;
        excluded = true;
    }
    return excluded;
}

bool dlog_excludes_rank(const struct dlog_settings *settings, int64_t rank)
{
    bool matched[2] = {false, false};
    for (const struct dlog_filter_rule *rule = settings->rules; rule; rule = rule->next)
        matched[rule->includes] |=
            rule->subject == DLOG_BY_RANK && rank >= rule->first_rank && rank <= rule->last_rank;
    return matched[0] && !matched[1];
}
