#include "darshan-util/archive/query/ranking-request.h"

#include "darshan-util/support/choice.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_DAYS_AGO = 99999, MIN_YEAR = 1970 };

/* Parses "YYYY-MM-DD" with an optional "HH:MM" into `date`. Returns the remaining text, or NULL if invalid.
 */
static const char *parse_calendar_date(const char *text, struct tm *date, bool *has_time)
{
    const char *rest = strptime(text, " %Y-%m-%d ", date);
    *has_time = rest && *rest;
    if (*has_time)
        rest = strptime(rest + (*rest == 'T'), "%H:%M", date);
    /* timegm normalizes a day that the month does not have, such as February 30. */
    struct tm normalized = *date;
    return rest && timegm(&normalized) >= 0 && normalized.tm_mday == date->tm_mday ? rest : NULL;
}

/* `text` denotes a day, a minute or a second in local time. Stores its first second, or with `is_end` the
 * first second after it. */
static bool parse_time(const char *text, bool is_end, int64_t *seconds)
{
    const char *rest = text + strspn(text, " \t");
    char *number_end = NULL;
    if (*rest == '@') {
        *seconds = strtoll(rest + 1, &number_end, 10);
        return isdigit((unsigned char)number_end[-1]) && !*number_end &&
               !__builtin_add_overflow(*seconds, is_end, seconds);
    }
    time_t now = time(NULL);
    struct tm date;
    localtime_r(&now, &date);
    date.tm_hour = date.tm_min = date.tm_sec = 0;
    bool has_time = false;
    if (isdigit((unsigned char)*rest)) {
        long number = strtol(rest, &number_end, 10);
        if (number <= MAX_DAYS_AGO && tolower((unsigned char)*number_end) == 'd') {
            date.tm_mday -= (int)number;
            rest = number_end + 1;
        } else if (number < MIN_YEAR || !(rest = parse_calendar_date(rest, &date, &has_time))) {
            return false;
        }
    } else if (!strncasecmp(rest, "today", strlen("today"))) {
        rest += strlen("today");
    } else if (!strncasecmp(rest, "yesterday", strlen("yesterday"))) {
        date.tm_mday--;
        rest += strlen("yesterday");
    } else {
        return false;
    }
    *(has_time ? &date.tm_min : &date.tm_mday) += is_end;
    date.tm_isdst = -1;
    *seconds = mktime(&date);
    return !rest[strspn(rest, " \t\r\n")];
}

/* Leaves `*seconds` unchanged if `text` is NULL. */
static bool parse_time_parameter(const char *name, const char *text, bool is_end, int64_t *seconds,
                                 struct dlog_error *error)
{
    return !text || parse_time(text, is_end, seconds) ||
           dlog_set_error(
               error,
               "%s: invalid date '%s', expected YYYY-MM-DD, YYYY-MM-DD HH:MM, today, yesterday, a number "
               "of days ago such as 7d, or @SECONDS",
               name, text);
}

bool archive_parse_ranking(struct archive_ranking *ranking, const struct archive_ranking_request *request,
                           struct dlog_error *error)
{
    int subject = dlog_find_choice(ARCHIVE_SUBJECT_NAMES "|timeline", request->subject ?: "jobs");
    if (subject < 0)
        return dlog_set_error(error, "unknown ranking '%s', expected " ARCHIVE_SUBJECT_NAMES,
                              request->subject);
    if (request->row_limit < 1)
        return dlog_set_error(error, "limit is %" PRId64 ", expected at least 1", request->row_limit);
    *ranking = (struct archive_ranking){.subject = subject,
                                        .metric = request->metric,
                                        .has_time_range = request->since || request->until,
                                        .end_start_time = INT64_MAX,
                                        .filter = request->filter,
                                        .row_limit = request->row_limit};
    if (!parse_time_parameter("since", request->since, false, &ranking->min_start_time, error) ||
        !parse_time_parameter("until", request->until, true, &ranking->end_start_time, error))
        return false;
    if (ranking->min_start_time >= ranking->end_start_time)
        return dlog_set_error(error, "the time range is empty: until '%s' is before since '%s'",
                              request->until ?: "(no limit)", request->since ?: "@0");
    bool is_grouped = subject >= ARCHIVE_RANK_USERS && subject <= ARCHIVE_RANK_FILE_SYSTEMS;
    if (is_grouped && ranking->metric == ARCHIVE_BY_START_TIME)
        return dlog_set_error(error, "the metric 'start' applies only to jobs, not to %s", request->subject);
    return true;
}
