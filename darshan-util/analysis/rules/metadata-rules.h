/* The rules about calls that transfer no data. A file's metadata time is attributed to only one of them. */
#ifndef DARSHAN_UTIL_ANALYSIS_RULES_METADATA_RULES_H
#define DARSHAN_UTIL_ANALYSIS_RULES_METADATA_RULES_H

#include "darshan-util/analysis/rules/rule.h"

extern const struct rule metadata_rules[];

#endif
