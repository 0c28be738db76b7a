#include "darshan-util/analysis/rules/findings.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/analysis/rules/metadata-rules.h"
#include "darshan-util/analysis/rules/parallel-rules.h"
#include "darshan-util/analysis/rules/transfer-rules.h"
#include "darshan-util/support/array.h"
#include "darshan-util/support/top-n.h"

#include <stdlib.h>
#include <string.h>

/* No rule is evaluated if the job's I/O time is below either of these. */
#define NEGLIGIBLE_RUN_FRACTION 0.01
#define NEGLIGIBLE_IO_SECONDS 0.005

/* A finding is reported only if its time reaches all of these. */
#define MIN_FINDING_SECONDS 0.002
#define MIN_FINDING_RUN_FRACTION 0.005
#define MIN_FINDING_IO_FRACTION 0.02

/* A file or a rank, with the time that a rule attributed to it. */
struct contributor {
    double seconds;
    union {
        const struct analysis_file *file;
        int64_t rank;
    };
};

struct top_contributors {
    struct contributor items[ANALYSIS_MAX_LISTED];
    size_t count;
};

static int compare_contributors(const void *left, const void *right)
{
    const struct contributor *a = left, *b = right;
    return DLOG_COMPARE(a->seconds, b->seconds);
}

static void add_contributor(struct top_contributors *top, struct contributor contributor)
{
    top->count = dlog_top_n_insert(top->items, top->count, ANALYSIS_MAX_LISTED, &contributor,
                                   sizeof contributor, compare_contributors);
}

static void evaluate_files(struct rule_state *state, const struct rule *rule)
{
    const struct object_map *files = &state->context->files;
    struct top_contributors top = {0};
    for (size_t i = 0; i < object_map_get_count(files); i++) {
        const struct analysis_file *file = object_map_get(files, i);
        if (!file->file_system)
            continue;
        state->file_seconds = 0;
        rule->evaluate(state, file);
        if (state->file_seconds > 0) {
            add_contributor(&top, (struct contributor){state->file_seconds, .file = file});
            state->finding.file_count++;
        }
    }
    for (size_t i = 0; i < top.count; i++)
        state->finding.files[i] = top.items[i].file;
}

/* Must run before wall_time_finish, which clears the times of the ranks. */
static void list_affected_ranks(const struct analysis_context *context, struct analysis_finding *finding)
{
    struct top_contributors top = {0};
    for (size_t i = 0; i < context->accumulated_rank_count; i++) {
        const struct analysis_rank *rank = context->accumulated_ranks[i];
        add_contributor(&top, (struct contributor){rank->accumulated_seconds, .rank = rank->rank});
    }
    for (size_t i = 0; i < top.count; i++)
        finding->ranks[i] = top.items[i].rank;
    finding->listed_rank_count = top.count;
    finding->rank_count = max_int64(finding->rank_count, context->accumulated_rank_count);
}

static void evaluate_rule(struct analysis_context *context, const struct rule *rule)
{
    struct analysis *analysis = context->analysis;
    struct rule_state state = {context, {rule->kind}};
    struct analysis_finding *finding = &state.finding;
    if (rule->prepare && !rule->prepare(&state))
        return;
    evaluate_files(&state, rule);
    list_affected_ranks(context, finding);
    finding->seconds = wall_time_finish(context, &state.wall_time);
    double min_seconds = max_double(max_double(MIN_FINDING_SECONDS, rule->min_seconds),
                                    max_double(MIN_FINDING_RUN_FRACTION * analysis->run_seconds,
                                               MIN_FINDING_IO_FRACTION * analysis->io_seconds));
    if (!finding->file_count || state.occurrences < rule->min_occurrences || finding->seconds < min_seconds)
        return;
    rule->describe(&state, finding->files[0]);
    if (!DLOG_ARRAY_APPEND(analysis->findings, analysis->finding_count, *finding))
        context_abort(context);
}

static int compare_findings(const void *left, const void *right)
{
    const struct analysis_finding *a = left, *b = right;
    return DLOG_COMPARE(b->seconds, a->seconds) ?: strcmp(a->kind, b->kind);
}

/* Returns null if the job's I/O time is not negligible. */
static const char *explain_negligible_io(struct analysis_context *context)
{
    const struct analysis *analysis = context->analysis;
    const char *subject = analysis->warning_count ? "The recorded I/O" : "I/O";
    if (analysis->io_seconds == 0 && sum_read_write(analysis->bytes) == 0)
        return "The log contains no file I/O.";
    if (analysis_get_run_fraction(analysis, analysis->io_seconds) < NEGLIGIBLE_RUN_FRACTION)
        return context_format(context, "%s is negligible in this job: it took under 1%% of the run time.",
                              subject);
    if (analysis->io_seconds < NEGLIGIBLE_IO_SECONDS)
        return context_format(context, "%s is negligible in this job: it took under 5 ms.", subject);
    return NULL;
}

void evaluate_rules(struct analysis_context *context)
{
    static const struct rule *const rule_sets[] = {transfer_rules, metadata_rules, parallel_rules, NULL};
    struct analysis *analysis = context->analysis;
    analysis->why_negligible = explain_negligible_io(context);
    if (analysis->why_negligible)
        return;
    for (const struct rule *const *rule_set = rule_sets; *rule_set; rule_set++)
        for (const struct rule *rule = *rule_set; rule->kind; rule++)
            evaluate_rule(context, rule);
    if (analysis->finding_count)
        qsort(analysis->findings, analysis->finding_count, sizeof *analysis->findings, compare_findings);
}
