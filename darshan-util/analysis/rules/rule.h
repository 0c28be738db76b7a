/* The interface of a rule, which detects one I/O anti-pattern. A rule evaluates every file and attributes to
 * it the time that the anti-pattern costs. If the total passes the thresholds, the rule describes the
 * finding. docs/report.md lists each rule's condition and estimate. */
#ifndef DARSHAN_UTIL_ANALYSIS_RULES_RULE_H
#define DARSHAN_UTIL_ANALYSIS_RULES_RULE_H

#include "darshan-util/analysis/model/wall-time.h"

/* Shorter waits are indistinguishable from CPU scheduling noise. */
#define MIN_WAIT_SECONDS 0.05

/* Indices of rule_state.operation_counts that follow those of the META operations. */
enum { OPEN_INDEX = ANALYSIS_META_OPERATIONS, STAT_INDEX, OPERATION_INDEX_COUNT };

/* The state of one rule during its evaluation. It starts zeroed, except for `context` and `finding.kind`. */
struct rule_state {
    struct analysis_context *context;
    struct analysis_finding finding;
    struct wall_time_accumulator wall_time;
    double file_seconds; /* the time attributed to the file that is being evaluated */

    int64_t
        occurrences; /* the anti-pattern's count of calls, files or bytes; compared with `min_occurrences` */

    /* Sums over the affected files, for the evidence text. Each rule uses those that it needs. */
    int64_t total_calls, bytes, total_bytes;
    int64_t operation_counts[OPERATION_INDEX_COUNT];
    double rank_seconds;

    /* Results of the `prepare` functions. */
    int64_t small_file_count;
    int64_t sole_io_rank; /* the rank that transfers at least 90% of the job's bytes, or -1 */
    struct straggler {
        int64_t rank, active_rank_count;
        double seconds, others_mean_seconds;
    } straggler;
};

/* An array of rules ends with an element whose `kind` is null. */
struct rule {
    const char *kind;
    int64_t min_occurrences;
    void (*evaluate)(struct rule_state *state, const struct analysis_file *file);
    /* Sets the title, evidence and advice of `state->finding`. `worst_file` is the file with the most
     * attributed time. */
    void (*describe)(struct rule_state *state, const struct analysis_file *worst_file);
    /* Optional; runs before the first file. Returns false if the rule does not apply to the job. */
    bool (*prepare)(struct rule_state *state);
    double min_seconds;
};

/* Attributes `rank_seconds`, a sum over the ranks of `stats`, to the current file. */
void rule_attribute_time(struct rule_state *state, const struct analysis_layer_stats *stats,
                         enum time_category category, double rank_seconds);

/* Attributes `seconds` of one rank to the current file. */
void rule_attribute_rank_time(struct rule_state *state, int64_t rank, double seconds);

/* Replaces the finding's list of ranks with `rank` alone. For use in `describe`. */
void rule_set_finding_rank(struct rule_state *state, int64_t rank);

#endif
