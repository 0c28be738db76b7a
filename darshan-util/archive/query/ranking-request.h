/* The parameters of a ranking, which the command line and the web page share, and their validation. */
#ifndef DARSHAN_UTIL_ARCHIVE_QUERY_RANKING_REQUEST_H
#define DARSHAN_UTIL_ARCHIVE_QUERY_RANKING_REQUEST_H

#include "darshan-util/support/error.h"

#include <stdint.h>

/* Each enum is in the order of its list of names. The subject "timeline" serves the web page's chart, and is
 * not listed in the help. */
#define ARCHIVE_SUBJECT_NAMES "jobs|users|accounts|programs|files|file-systems|slow"
enum archive_subject {
    ARCHIVE_RANK_JOBS,
    ARCHIVE_RANK_USERS,
    ARCHIVE_RANK_ACCOUNTS,
    ARCHIVE_RANK_PROGRAMS,
    ARCHIVE_RANK_FILES,
    ARCHIVE_RANK_FILE_SYSTEMS,
    ARCHIVE_RANK_SLOW_RUNS,
    ARCHIVE_TIMELINE,
};

#define ARCHIVE_METRIC_NAMES "time|bytes|lost|start"
enum archive_metric { ARCHIVE_BY_IO_TIME, ARCHIVE_BY_BYTES, ARCHIVE_BY_WASTED_TIME, ARCHIVE_BY_START_TIME };

enum { ARCHIVE_DEFAULT_ROW_LIMIT = 20 };

/* A NULL member matches every job. */
struct archive_job_filter {
    const char *user, *account, *program;
    const char *file, *file_system; /* exact paths of a file and a mount point */
    const char *search;             /* a job id, user, account or queue, or a substring of the command */
};

/* The unvalidated parameters from the command line or the URL. */
struct archive_ranking_request {
    const char *subject;       /* NULL for "jobs" */
    int metric;                /* an enum archive_metric */
    const char *since, *until; /* inclusive dates; NULL for no limit */
    struct archive_job_filter filter;
    int64_t row_limit;
};

/* A validated request. */
struct archive_ranking {
    enum archive_subject subject;
    enum archive_metric metric;
    bool has_time_range;
    int64_t min_start_time, end_start_time; /* seconds since the epoch; the end is exclusive */
    struct archive_job_filter filter;
    int64_t row_limit;
};

/* Fails only if a parameter is invalid. `ranking` points to the strings of `request`. */
bool archive_parse_ranking(struct archive_ranking *ranking, const struct archive_ranking_request *request,
                           struct dlog_error *error);

#endif
