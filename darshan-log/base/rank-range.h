/* The parser of MPI rank ranges, for settings, metadata values and command-line options. */
#ifndef DARSHAN_LOG_BASE_RANK_RANGE_H
#define DARSHAN_LOG_BASE_RANK_RANGE_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct dlog_rank_interval {
    int64_t first, last; /* the first and last rank, both inclusive */
};

/* Parses "N", "N:M", "N:" or ":M" at the start of `text`, where ':' is any character of `separators`. An
 * omitted N is 0, and an omitted M is INT64_MAX. Returns a pointer to the first unparsed character. The
 * caller checks that character and the bounds: N can be negative, or greater than M. */
static inline const char *dlog_parse_rank_range(const char *text, const char *separators,
                                                struct dlog_rank_interval *range)
{
    char *end;
    range->first = range->last = strtoll(text, &end, 10);
    /* A '-' with no number before it is a misplaced sign, not a separator. */
    if (!*end || !strchr(separators, *end) || (*end == '-' && end == text))
        return end;
    const char *last_text = end + 1;
    int64_t last = strtoll(last_text, &end, 10);
    range->last = end == last_text ? INT64_MAX : last;
    return end;
}

#endif
