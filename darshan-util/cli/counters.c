/* darshan counters: prints the counter tables as Markdown. docs/counters.md is its output. */
#include "darshan-log/base/macros.h"
#include "darshan-log/format/module-table.h"
#include "darshan-util/cli/command.h"
#include "darshan-util/reader/layouts.h"

#include <stdio.h>

static const struct {
    const char *name, *description;
} merge_rules[] = {
    [DLOG_SUM] = {"sum", "The values are added. -1 means \"not measured\", and stays -1."},
    [DLOG_MAX] = {"max", "The maximum."},
    [DLOG_ANY] = {"any", "A property of the file: the first nonzero value, or the last with `--total`."},
    [DLOG_REFERENCE] = {"id", "As for `any`. The value is an unsigned record ID."},
    [DLOG_TEXT] = {"text", "As for `any`. The value is a string, stored as the ID of a name entry."},
    [DLOG_PAIRED] = {"paired", "The value that belongs to the call with the longer duration."},
    [DLOG_TALLY] = {"tally",
                    "The counts of equal values are added, and the four most frequent values are kept. "
                    "The result is approximate."},
    [DLOG_RANK_INTEGER] = {"rank", "A statistic across the ranks of a shared record; 0 in other records."},
    [DLOG_RANK_REAL] = {"rank, real", "As for `rank`. This rule and those below apply to floating-point "
                                      "counters; those above apply to integers."},
    [DLOG_TIME] = {"time", "The sum, in seconds."},
    [DLOG_SHORTEST] = {"shortest", "The minimum nonzero duration, in seconds."},
    [DLOG_LONGEST] = {"longest", "The maximum duration, in seconds."},
    [DLOG_FIRST] = {"first", "The earliest timestamp, in seconds since the job started. 0 means \"never\"."},
    [DLOG_LAST] = {"last", "The latest timestamp, in seconds since the job started."},
};

static void print_module(enum dlog_region region)
{
    const struct dlog_module *module = dlog_get_record_layout(region);
    printf("\n## %s\n\n%s %d, version %u.", module->name,
           (int)region < DLOG_SLOTS ? "Module" : "Trailer section", region, module->version);
    for (int earlier_region = 0; earlier_region < (int)region; earlier_region++) {
        if (dlog_get_record_layout(earlier_region)->counters == module->counters) {
            printf(" The counters are those of %s.\n", dlog_region_name(earlier_region));
            return;
        }
    }
    puts("\n\n| Counter | Merge rule | Meaning |\n|---|---|---|");
    for (const struct dlog_counter *counter = module->counters + DLOG_FIRST_COUNTER;
         counter < module->counters + module->word_count; counter++)
        printf("| `%s` | %s | %s |\n", counter->name, merge_rules[counter->rule].name, counter->description);
}

static int run_counters(int operand_count, char **operands)
{
    (void)operand_count, (void)operands;
    puts("# Counters\n\n"
         "`darshan counters` generates this page from the tables that the programs use. Counters are listed "
         "in\n"
         "record order. [The log format](log-format.md) describes HEATMAP, LUSTRE and the traces. APMPI and "
         "APXC\n"
         "are read but never written; their roughly 1,000 counters are named after MPI calls and router "
         "tiles.\n\n"
         "| Merge rule | Result of merging two records |\n|---|---|");
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(merge_rules); i++)
        printf("| %s | %s |\n", merge_rules[i].name, merge_rules[i].description);
    for (int region = 0; region < DLOG_REGIONS; region++)
        if (dlog_get_record_layout(region)->word_count && region != DLOG_APMPI && region != DLOG_APXC)
            print_module(region);
    return 0;
}

const struct cli_command counters_command = {
    .name = "counters",
    .summary = "list every counter with its merge rule and description",
    .run = run_counters,
};
