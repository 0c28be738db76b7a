/* Hash aggregation: GROUP BY, ORDER BY and LIMIT in one pass over the rows.
 *
 * SQLite implements GROUP BY by sorting all rows, which takes about three times as long. Daily rollup tables
 * do not avoid that: most file names occur on one day only, and a search selects individual jobs.
 * docs/performance.md has the measurements.
 *
 * Groups are identified by a 64-bit hash of their key. Among 10 million distinct keys, the probability that
 * any two collide is 3 in a million. */
#ifndef DARSHAN_UTIL_ARCHIVE_QUERY_AGGREGATE_H
#define DARSHAN_UTIL_ARCHIVE_QUERY_AGGREGATE_H

#include "darshan-util/archive/db/sql.h"
#include "darshan-util/archive/query/ranking-request.h"

/* The columns that are summed, which the source table must have. */
#define ARCHIVE_SUMMED_COLUMNS "bytes_read, bytes_written, io_seconds, lost_seconds"

struct archive_aggregation {
    const char *key;        /* the SQL expression to group by */
    const char *table;      /* "files" or "file_systems"; NULL to aggregate the jobs themselves */
    const char *job_source; /* "FROM jobs WHERE ..."; NULL selects all jobs, which requires `table` */
    enum archive_metric metric;
    int64_t row_limit;
};

/* Creates the table temp.top_groups with up to `row_limit` groups, whose rowids ascend as their metric
 * descends. Its columns are `jobs` (the number of rows), the sums, and `job` and `place`, which identify one
 * row of the group from which to read the key. Can be called once for each connection. */
bool archive_aggregate_rows(sqlite3 *db, const struct archive_aggregation *aggregation,
                            struct dlog_error *error);

#endif
