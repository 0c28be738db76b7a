/* The rules about how I/O is distributed over the ranks of an MPI job and over storage targets. */
#ifndef DARSHAN_UTIL_ANALYSIS_RULES_PARALLEL_RULES_H
#define DARSHAN_UTIL_ANALYSIS_RULES_PARALLEL_RULES_H

#include "darshan-util/analysis/rules/rule.h"

extern const struct rule parallel_rules[];

#endif
