/* The settings, read from the build defaults, the site's configuration file, the user's configuration file
 * and the environment, in that order. docs/settings.md describes them. The runtime uses them, and so do the
 * tools, to locate logs and state files. */
#ifndef DARSHAN_LOG_CONFIG_SETTINGS_H
#define DARSHAN_LOG_CONFIG_SETTINGS_H

#include "darshan-log/config/environment.h"
#include "darshan-log/config/regex.h"
#include "darshan-log/format.h"

#define DLOG_SITE_CONFIG_PATH SYSCONFDIR "/darshan.conf"

/* The attribute that a filter rule is matched against. */
enum dlog_filter_subject { DLOG_BY_NAME, DLOG_BY_APP, DLOG_BY_RANK, DLOG_BY_MODULE };

/* One item of an _EXCLUDE, _INCLUDE, _DISABLE or _ENABLE list. */
struct dlog_filter_rule {
    struct dlog_filter_rule *next;
    enum dlog_filter_subject subject;
    int precedence;   /* the enum setting_precedence of the rule's source */
    bool includes;    /* false for an _EXCLUDE or _DISABLE rule */
    uint64_t modules; /* a bit for each module id that the rule applies to */
    int64_t first_rank, last_rank;
    const char *text;
    struct dlog_regex_state regex[];
};

enum { DLOG_MAX_CONFIG_SIZE = 1 << 18, DLOG_LARGE_ARENA_SIZE = 4 * DLOG_MAX_CONFIG_SIZE };

struct dlog_settings {
    bool disable, non_mpi, no_reduction, dump, timing, dxt;
    bool hardware_counters;
    bool is_disabled_by_site; /* implies `disable` */
    const char *config_path, *log_file, *log_path, *flat_log_path, *state_file_root;
    const char *jobid_variable, *exclude_dirs;
    double memory_alignment, module_memory, name_memory, state_file_retention_days, small_trigger,
        unaligned_trigger;
    uint64_t buffer_alignment; /* `memory_alignment` as an integer */
    const char *trace;         /* the trace mode: "exact", "pattern" or null */
    uint64_t trace_regions;    /* the dlog_get_trace_bit of each region that is enabled, including DXT */
    uint64_t modules;          /* a bit for each module id that is enabled */
    int64_t max_records[DLOG_SLOTS];
    struct dlog_filter_rule *rules;
    int error_count;       /* the number of invalid settings */
    char first_error[512]; /* the error message of the first invalid setting */
    size_t arena_used;
    char *large_arena; /* is mapped when `arena` is full, and used instead from then on */
    /* Holds the rules, and copies of all strings, because a job can overwrite its environment. */
    _Alignas(8) char arena[1 << 16];
};

/* `settings` must be zero-initialized. An invalid setting is skipped, and recorded in `settings`. */
void dlog_settings_read(struct dlog_settings *settings);
void dlog_settings_free(struct dlog_settings *settings);

/* Prints the settings to stderr. */
void dlog_settings_dump(const struct dlog_settings *settings);

/* Returns whether the rules for `subject` exclude `text`, a record name or a program name. `excluded` is the
 * result if no rule matches. An include rule takes precedence over any exclude rule. */
bool dlog_excludes_text(const struct dlog_settings *settings, enum dlog_filter_subject subject,
                        uint64_t module_bit, const char *text, size_t length, bool excluded);
bool dlog_excludes_rank(const struct dlog_settings *settings, int64_t rank);

#endif
