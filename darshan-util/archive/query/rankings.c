#include "darshan-util/archive/query/rankings.h"

#include "darshan-log/base/macros.h"
#include "darshan-util/archive/query/aggregate.h"
#include "darshan-util/archive/query/slow-runs.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, MAX_TIMELINE_BINS = 120 };

#define JOB_IDENTITY_COLUMNS \
    "id, jobid, datetime(start_time, 'unixepoch', 'localtime') AS started, user, program, nprocs, " \
    "run_seconds"
/* The total columns of the table top_groups, which the query must alias as g. */
#define GROUP_TOTAL_COLUMNS "g.jobs, g.bytes_read, g.bytes_written, g.io_seconds, g.lost_seconds"

struct ranking_query {
    sqlite3 *db;
    const struct archive_ranking *ranking;
    const char *conditions; /* the job filter as SQL: zero or more terms that each begin with AND */
    const char *job_source; /* "FROM jobs WHERE ...", with the time range and the conditions */
    struct dlog_error *error;
};

/* `format` has one %Q, for `value`. */
static void append_condition(sqlite3_str *sql, const char *format, const char *value)
{
    if (value)
        sqlite3_str_appendf(sql, format, value);
}

static void append_search_condition(sqlite3_str *sql, const char *text)
{
    text += strspn(text, " \t");
    int length = (int)strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    sqlite3_str_appendf(
        sql, " AND (user = %.*Q OR account = %.*Q OR queue = %.*Q OR jobid = %.*Q OR command LIKE '%%",
        length, text, length, text, length, text, length, text);
    for (int i = 0; i < length; i++)
        sqlite3_str_appendf(sql, "%s%.1q", strchr("%_\\", text[i]) ? "\\" : "", text + i);
    sqlite3_str_appendall(sql, "%' ESCAPE '\\')");
}

static void append_filter_conditions(sqlite3_str *sql, const struct archive_job_filter *filter)
{
    append_condition(sql, " AND user = %Q", filter->user);
    append_condition(sql, " AND account = %Q", filter->account);
    append_condition(sql, " AND program = %Q", filter->program);
    append_condition(sql, " AND id IN (SELECT job FROM files WHERE path = %Q)", filter->file);
    append_condition(sql, " AND id IN (SELECT job FROM file_systems WHERE path = %Q)", filter->file_system);
    if (filter->search)
        append_search_condition(sql, filter->search);
}

static sqlite3_stmt *check_prepared(const struct ranking_query *query, sqlite3_stmt *statement)
{
    if (!statement)
        archive_set_sql_error(query->error, query->db, NULL);
    return statement;
}

static sqlite3_stmt *rank_jobs(const struct ranking_query *query)
{
    static const char *const metric_expressions[] = {[ARCHIVE_BY_IO_TIME] = "io_seconds",
                                                     [ARCHIVE_BY_BYTES] = "bytes_read + bytes_written",
                                                     [ARCHIVE_BY_WASTED_TIME] = "lost_seconds",
                                                     [ARCHIVE_BY_START_TIME] = "start_time"};
    const char *metric = metric_expressions[query->ranking->metric];
    return check_prepared(
        query, archive_prepare_sql(
                   query->db,
                   "SELECT " JOB_IDENTITY_COLUMNS ", " ARCHIVE_SUMMED_COLUMNS ", finding, path FROM jobs "
                   "WHERE id IN (SELECT id %s ORDER BY %s DESC LIMIT %lld) ORDER BY %s DESC, id",
                   query->job_source, metric, query->ranking->row_limit, metric));
}

static bool aggregate_jobs(const struct ranking_query *query, const char *key, int64_t row_limit)
{
    struct archive_aggregation aggregation = {.key = key,
                                              .job_source = query->job_source,
                                              .metric = query->ranking->metric,
                                              .row_limit = row_limit};
    return archive_aggregate_rows(query->db, &aggregation, query->error);
}

/* Groups the jobs by `column`. */
static sqlite3_stmt *rank_job_groups(const struct ranking_query *query, const char *column)
{
    if (!aggregate_jobs(query, column, query->ranking->row_limit))
        return NULL;
    return check_prepared(query,
                          archive_prepare_sql(query->db,
                                              "SELECT %s, " GROUP_TOTAL_COLUMNS " FROM top_groups AS g "
                                              "CROSS JOIN jobs ON id = g.job ORDER BY g.rowid",
                                              column));
}

/* Groups the rows of `table` by path. `key_columns` are the result columns that describe a group. */
static sqlite3_stmt *rank_paths(const struct ranking_query *query, const char *table, const char *key_columns)
{
    bool is_filtered = query->ranking->has_time_range || *query->conditions;
    struct archive_aggregation aggregation = {.key = "path",
                                              .table = table,
                                              .job_source = is_filtered ? query->job_source : NULL,
                                              .metric = query->ranking->metric,
                                              .row_limit = query->ranking->row_limit};
    if (!archive_aggregate_rows(query->db, &aggregation, query->error))
        return NULL;
    return check_prepared(query,
                          archive_prepare_sql(query->db,
                                              "SELECT %s, " GROUP_TOTAL_COLUMNS " FROM top_groups AS g "
                                              "CROSS JOIN %s USING (job, place) ORDER BY g.rowid",
                                              key_columns, table));
}

/* The filter applies after the baselines are computed, because those depend on all earlier runs. The OFFSET
 * prevents SQLite from flattening the subquery, which would call the function more than once for a row. */
static sqlite3_stmt *rank_slow_runs(const struct ranking_query *query)
{
    const struct archive_ranking *ranking = query->ranking;
    if (!archive_define_baseline_function(query->db))
        return check_prepared(query, NULL);
    return check_prepared(
        query, archive_prepare_sql(
                   query->db,
                   "SELECT " JOB_IDENTITY_COLUMNS ", usual_seconds, io_seconds, finding, path FROM ("
                   "  SELECT id, baseline_if_slow(user, program, nprocs, run_seconds, bytes_read + "
                   "bytes_written, io_seconds)"
                   "  AS usual_seconds FROM jobs INDEXED BY jobs_by_time WHERE start_time < %lld"
                   "  ORDER BY start_time LIMIT -1 OFFSET 0"
                   ") CROSS JOIN jobs USING (id) WHERE usual_seconds IS NOT NULL AND start_time >= %lld %s "
                   "ORDER BY run_seconds - usual_seconds DESC, id LIMIT %lld",
                   ranking->end_start_time, ranking->min_start_time, query->conditions, ranking->row_limit));
}

/* `function` is "min" or "max". */
static time_t query_start_time(const struct ranking_query *query, const char *function)
{
    return archive_execute_sql(
        query->db, "SELECT %s(start_time) FROM jobs WHERE start_time >= %lld AND start_time < %lld", function,
        query->ranking->min_start_time, query->ranking->end_start_time);
}

/* Sums the jobs in time bins of equal width, which are aligned to local time. Empty bins have no row. */
static sqlite3_stmt *build_timeline(const struct ranking_query *query)
{
    static const int bin_widths[] = {MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR,      3 * HOUR,  6 * HOUR,
                                     DAY,    7 * DAY,    28 * DAY,    364 * DAY, 3640 * DAY};
    time_t first_start = query_start_time(query, "min"), last_start = query_start_time(query, "max");
    size_t index = 0;
    while (index + 1 < DLOG_ARRAY_LENGTH(bin_widths) &&
           (last_start - first_start) / bin_widths[index] >= MAX_TIMELINE_BINS)
        index++;
    int width = bin_widths[index];
    struct tm local_time = {0};
    localtime_r(&first_start, &local_time);
    long long origin = first_start - (first_start + local_time.tm_gmtoff) % MIN(width, DAY);
    char bin_expression[64];
    sqlite3_snprintf(sizeof bin_expression, bin_expression, "(start_time - %lld) / %d", origin, width);
    if (!aggregate_jobs(query, bin_expression, INT32_MAX))
        return NULL;
    return check_prepared(
        query, archive_prepare_sql(query->db,
                                   "SELECT %lld + %s * %d AS start, %d AS width, " GROUP_TOTAL_COLUMNS
                                   " FROM top_groups AS g CROSS JOIN jobs ON id = g.job ORDER BY 1",
                                   origin, bin_expression, width, width));
}

static sqlite3_stmt *prepare_subject(const struct ranking_query *query)
{
    switch (query->ranking->subject) {
    case ARCHIVE_RANK_USERS:
        return rank_job_groups(query, "user");
    case ARCHIVE_RANK_ACCOUNTS:
        return rank_job_groups(query, "account");
    case ARCHIVE_RANK_PROGRAMS:
        return rank_job_groups(query, "program");
    case ARCHIVE_RANK_FILES:
        return rank_paths(query, "files", "path AS file");
    case ARCHIVE_RANK_FILE_SYSTEMS:
        return rank_paths(query, "file_systems", "path AS file_system, type");
    case ARCHIVE_RANK_SLOW_RUNS:
        return rank_slow_runs(query);
    case ARCHIVE_TIMELINE:
        return build_timeline(query);
    default:
        return rank_jobs(query);
    }
}

sqlite3_stmt *archive_prepare_ranking(sqlite3 *db, const struct archive_ranking *ranking,
                                      struct dlog_error *error)
{
    /* jobs_by_time does not cover a search, and a table look-up for each index entry is slower than a table
     * scan. The file filter yields few ids, which are best looked up in the table directly. */
    bool avoids_index = ranking->filter.search || ranking->filter.file;
    sqlite3_str *builder = sqlite3_str_new(db);
    sqlite3_str_appendf(builder, "FROM jobs %s WHERE start_time >= %lld AND start_time < %lld",
                        avoids_index ? "NOT INDEXED" : "INDEXED BY jobs_by_time", ranking->min_start_time,
                        ranking->end_start_time);
    int conditions_offset = sqlite3_str_length(builder);
    append_filter_conditions(builder, &ranking->filter);
    char *job_source = sqlite3_str_finish(builder);
    sqlite3_stmt *statement = NULL;
    /* The transaction gives all statements the same snapshot, even if an indexer commits meanwhile. */
    if (job_source && archive_execute_sql(db, "PRAGMA temp_store = MEMORY") == 0 &&
        archive_execute_sql(db, "BEGIN") == 0)
        statement = prepare_subject(
            &(struct ranking_query){db, ranking, job_source + conditions_offset, job_source, error});
    else
        archive_set_sql_error(error, db, NULL);
    sqlite3_free(job_source);
    return statement;
}
