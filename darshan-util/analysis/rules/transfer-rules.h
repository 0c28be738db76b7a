/* The rules about the size, order and number of a file's reads and writes. */
#ifndef DARSHAN_UTIL_ANALYSIS_RULES_TRANSFER_RULES_H
#define DARSHAN_UTIL_ANALYSIS_RULES_TRANSFER_RULES_H

#include "darshan-util/analysis/rules/rule.h"

extern const struct rule transfer_rules[];

#endif
