#include "darshan-util/analysis/rules/rule.h"

void rule_attribute_time(struct rule_state *state, const struct analysis_layer_stats *stats,
                         enum time_category category, double rank_seconds)
{
    state->file_seconds += wall_time_add(state->context, &state->wall_time, stats, category, rank_seconds);
    state->finding.rank_count = max_int64(state->finding.rank_count, stats->rank_count);
}

void rule_attribute_rank_time(struct rule_state *state, int64_t rank, double seconds)
{
    wall_time_add_to_rank(state->context, rank, seconds);
    state->file_seconds += max_double(0, seconds);
}

void rule_set_finding_rank(struct rule_state *state, int64_t rank)
{
    state->finding.ranks[0] = rank;
    state->finding.rank_count = state->finding.listed_rank_count = 1;
}
