/* darshan archive init: creates a site's log directories. */
#include "darshan-log/config/settings.h"
#include "darshan-util/archive/log-tree.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/support/escape.h"

#include <grp.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum { MAX_YEARS = 200, SECONDS_PER_DAY = 24 * 3600 };

static const char *group_argument;
static int64_t year_count = 30;

/* `text` is a group name or a gid. Returns ARCHIVE_NO_GROUP if it is neither. */
static gid_t resolve_group(const char *text)
{
    const struct group *entry = getgrnam(text);
    if (entry)
        return entry->gr_gid;
    char *end;
    unsigned long gid = strtoul(text, &end, 10);
    return *text && !*end && gid < UINT32_MAX ? gid : ARCHIVE_NO_GROUP;
}

static int run_init(int operand_count, char **operands)
{
    static struct dlog_settings settings;
    if (year_count < 1 || year_count > MAX_YEARS)
        return cli_report_usage_error("--years is %" PRId64 ", expected 1 to %d", year_count, MAX_YEARS);
    struct archive_log_tree_options options = {.reader_group = ARCHIVE_NO_GROUP};
    if (group_argument && (options.reader_group = resolve_group(group_argument)) == ARCHIVE_NO_GROUP)
        return cli_report_error("--group: unknown group '%s', expected a group name or a gid",
                                group_argument);
    dlog_settings_read(&settings);
    options.root = operand_count ? operands[0] : settings.log_path;
    if (!options.root)
        return cli_report_usage_error(
            "ROOT is required, because neither DARSHAN_LOGPATH nor configure --with-log-path is set");
    time_t yesterday =
        time(NULL) - SECONDS_PER_DAY; /* a job's local date can still be in the previous year */
    options.first_year = localtime(&yesterday)->tm_year + 1900;
    options.last_year = options.first_year + (int)year_count;
    umask(022); /* a new ROOT must be accessible to all users */
    struct archive_log_tree_stats stats;
    struct dlog_error error;
    if (!archive_create_log_tree(&options, &stats, &cli_warning_handler, &error))
        return cli_report_error("%s", error.message);
    dlog_write_escaped(options.root, stdout);
    printf(" has log directories until the end of %d: %d directories created, %d repaired\n",
           options.last_year, stats.created_count, stats.repaired_count);
    return 0;
}

const struct cli_command archive_init_command = {
    .name = "archive init",
    .operands = "[ROOT]",
    .summary = "create a site's year/month/day log directories",
    .description =
        "The day directories are world-writable and sticky: every user can add logs, but cannot read, "
        "replace or delete another user's. All directories belong to the owner of ROOT, because the owner of "
        "a directory can delete any file in it. Running the command again extends the tree, and repairs "
        "owners and permissions from the current year on.\n\n"
        "ROOT defaults to the configured log path. darshan-mk-log-dirs.pl is another name for this command.",
    .options =
        (const struct cli_option[]){
            {"group", "GROUP", "give this group read access to new logs", .text = &group_argument},
            {"years", "N", "number of years to create after the current one (default 30)",
             .number = &year_count},
            {0},
        },
    .max_operands = 1,
    .run = run_init,
};
