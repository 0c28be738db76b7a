/* Evaluates all rules, and ranks their findings by the estimated time lost. */
#ifndef DARSHAN_UTIL_ANALYSIS_RULES_FINDINGS_H
#define DARSHAN_UTIL_ANALYSIS_RULES_FINDINGS_H

#include "darshan-util/analysis/model/context.h"

/* Sets either `findings` or `why_negligible`. Must run after build_path_groups and add_coverage_warnings. */
void evaluate_rules(struct analysis_context *context);

#endif
