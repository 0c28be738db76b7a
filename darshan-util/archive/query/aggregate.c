#include "darshan-util/archive/query/aggregate.h"

#include "darshan-log/base/buffer.h"
#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/archive/index/columns.h"
#include "darshan-util/support/arithmetic.h"

enum { CACHE_SIZE = 1 << 12, PARTITION_COUNT = 64, POSITIONS_PER_JOB = ARCHIVE_MAX_POSITION + 1 };

/* The arguments of the SQL function aggregate_row. */
enum { KEY, JOB, POSITION, BYTES_READ, BYTES_WRITTEN, IO_SECONDS, WASTED_SECONDS, ARGUMENT_COUNT };

struct group {
    uint64_t key_hash;
    int64_t sample_row; /* job * POSITIONS_PER_JOB + place of one row of the group */
    int64_t row_count, bytes[2];
    double io_seconds, wasted_seconds;
};

/* Rows are first summed in a direct-mapped cache, which absorbs the frequent keys. Evicted sums are appended
 * to partitions by hash, so that the hash map that merges one partition fits in the CPU cache. */
struct aggregator {
    enum archive_metric metric;
    size_t row_limit;
    struct group cache[CACHE_SIZE];
    struct dlog_buffer partitions[PARTITION_COUNT], top_groups; /* arrays of struct group */
    double threshold;                   /* the metric that a group must exceed to enter `top_groups` */
    struct dlog_buffer is_job_selected; /* one byte for each job id; empty if there is no filter */
    int64_t min_selected_job;
};

static void merge_group(struct group *total, const struct group *part)
{
    total->key_hash = part->key_hash;
    total->sample_row = part->sample_row;
    total->row_count += part->row_count;
    add_saturating(&total->bytes[DLOG_READ], part->bytes[DLOG_READ]);
    add_saturating(&total->bytes[DLOG_WRITE], part->bytes[DLOG_WRITE]);
    total->io_seconds += part->io_seconds;
    total->wasted_seconds += part->wasted_seconds;
}

static void evict_group(struct aggregator *aggregator, struct group *group)
{
    if (group->row_count)
        dlog_buffer_append(&aggregator->partitions[group->key_hash / CACHE_SIZE % PARTITION_COUNT], group,
                           sizeof *group);
    *group = (struct group){0};
}

/* The step function of the SQL aggregate select_job(id). */
static void select_job(sqlite3_context *context, int argument_count, sqlite3_value **arguments)
{
    (void)argument_count;
    struct aggregator *aggregator = sqlite3_user_data(context);
    struct dlog_buffer *is_selected = &aggregator->is_job_selected;
    size_t job = sqlite3_value_int64(arguments[0]);
    if (job < is_selected->size || dlog_buffer_extend(is_selected, job + 1 - is_selected->size))
        is_selected->data[job] = true;
    else
        sqlite3_result_error_nomem(context);
    aggregator->min_selected_job = MIN(aggregator->min_selected_job, (int64_t)job);
}

/* The step function of the SQL aggregate aggregate_row. */
static void aggregate_row(sqlite3_context *context, int argument_count, sqlite3_value **arguments)
{
    (void)argument_count;
    struct aggregator *aggregator = sqlite3_user_data(context);
    const struct dlog_buffer *is_selected = &aggregator->is_job_selected;
    size_t job = sqlite3_value_int64(arguments[JOB]);
    if (is_selected->size && !(job < is_selected->size && is_selected->data[job]))
        return;
    const void *key = sqlite3_value_blob(arguments[KEY]) ?: "";
    struct group row = {
        .key_hash = dlog_hash_bytes(key, sqlite3_value_bytes(arguments[KEY])),
        .sample_row = (int64_t)(job * POSITIONS_PER_JOB) + sqlite3_value_int(arguments[POSITION]),
        .row_count = 1,
        .bytes = {sqlite3_value_int64(arguments[BYTES_READ]), sqlite3_value_int64(arguments[BYTES_WRITTEN])},
        .io_seconds = sqlite3_value_double(arguments[IO_SECONDS]),
        .wasted_seconds = sqlite3_value_double(arguments[WASTED_SECONDS]),
    };
    struct group *cached = &aggregator->cache[row.key_hash % CACHE_SIZE];
    if (cached->key_hash != row.key_hash)
        evict_group(aggregator, cached);
    merge_group(cached, &row);
}

/* The final function of both aggregates, whose results are in the aggregator instead. */
static void return_null(sqlite3_context *context)
{
    sqlite3_result_null(context);
}

static double get_metric(const struct aggregator *aggregator, const struct group *group)
{
    return aggregator->metric == ARCHIVE_BY_BYTES         ? (double)sum_read_write(group->bytes)
           : aggregator->metric == ARCHIVE_BY_WASTED_TIME ? group->wasted_seconds
                                                          : group->io_seconds;
}

static int compare_metric_descending(const void *left, const void *right, void *aggregator)
{
    const struct group *a = left, *b = right;
    return DLOG_COMPARE(get_metric(aggregator, b), get_metric(aggregator, a))
               ?: DLOG_COMPARE(a->key_hash, b->key_hash);
}

/* Sorts `top_groups` and truncates it to the row limit. Returns its length. The user chooses the limit, so
 * the insertion sort of dlog_top_n_insert could take quadratic time. */
static size_t truncate_top_groups(struct aggregator *aggregator)
{
    struct group *groups = (struct group *)aggregator->top_groups.data;
    size_t count = aggregator->top_groups.size / sizeof *groups;
    if (count)
        qsort_r(groups, count, sizeof *groups, compare_metric_descending, aggregator);
    if (count >= aggregator->row_limit) {
        count = aggregator->row_limit;
        aggregator->threshold = get_metric(aggregator, &groups[count - 1]);
    }
    aggregator->top_groups.size = count * sizeof *groups;
    return count;
}

/* `totals` is an empty map whose memory is reused. Returns false if out of memory. */
static bool merge_partition(struct aggregator *aggregator, const struct dlog_buffer *partition,
                            struct dlog_hash_map *totals)
{
    for (size_t offset = 0; offset < partition->size; offset += sizeof(struct group)) {
        const struct group *part = (const struct group *)(partition->data + offset);
        struct group *total = dlog_hash_map_find_or_insert(totals, part->key_hash);
        if (!total)
            return false;
        merge_group(total, part);
    }
    for (size_t i = 0; i < totals->count; i++) {
        const struct group *total = dlog_hash_map_get_row(totals, i);
        if (get_metric(aggregator, total) > aggregator->threshold)
            dlog_buffer_append(&aggregator->top_groups, total, sizeof *total);
        if (aggregator->top_groups.size / sizeof *total / 2 > aggregator->row_limit)
            truncate_top_groups(aggregator);
    }
    dlog_hash_map_clear(totals);
    return !partition->failed && !aggregator->top_groups.failed;
}

static bool merge_partitions(struct aggregator *aggregator)
{
    struct dlog_hash_map totals = DLOG_HEAP_HASH_MAP(sizeof(struct group));
    for (int i = 0; i < CACHE_SIZE; i++)
        evict_group(aggregator, &aggregator->cache[i]);
    bool ok = true;
    for (int i = 0; ok && i < PARTITION_COUNT; i++)
        ok = merge_partition(aggregator, &aggregator->partitions[i], &totals);
    dlog_hash_map_free(&totals);
    return ok;
}

static bool create_top_groups_table(sqlite3 *db, struct aggregator *aggregator)
{
    bool ok = archive_execute_sql(
                  db, "CREATE TEMP TABLE top_groups (job, place, jobs, " ARCHIVE_SUMMED_COLUMNS ")") == 0;
    const struct group *group = (const struct group *)aggregator->top_groups.data;
    for (size_t count = truncate_top_groups(aggregator); ok && count--; group++)
        ok = archive_execute_sql(
                 db, "INSERT INTO top_groups VALUES (%lld, %lld, %lld, %lld, %lld, %!.17g, %!.17g)",
                 group->sample_row / POSITIONS_PER_JOB, group->sample_row % POSITIONS_PER_JOB,
                 group->row_count, group->bytes[DLOG_READ], group->bytes[DLOG_WRITE], group->io_seconds,
                 group->wasted_seconds) == 0;
    return ok;
}

static bool scan_rows(sqlite3 *db, struct aggregator *aggregator,
                      const struct archive_aggregation *aggregation)
{
    if (!aggregation->table)
        return archive_execute_sql(db, "SELECT aggregate_row(%s, id, 0, " ARCHIVE_SUMMED_COLUMNS ") %s",
                                   aggregation->key, aggregation->job_source) == 0;
    if (!aggregation->job_source)
        return archive_execute_sql(db,
                                   "SELECT aggregate_row(%s, job, place, " ARCHIVE_SUMMED_COLUMNS ") FROM %s",
                                   aggregation->key, aggregation->table) == 0;
    /* One sequential scan over the range of the selected ids replaces a B-tree look-up for each job. */
    return archive_execute_sql(db, "SELECT select_job(id) %s", aggregation->job_source) == 0 &&
           archive_execute_sql(db,
                               "SELECT aggregate_row(%s, job, place, " ARCHIVE_SUMMED_COLUMNS
                               ") FROM %s WHERE job BETWEEN %lld AND %lld",
                               aggregation->key, aggregation->table, aggregator->min_selected_job,
                               (long long)aggregator->is_job_selected.size) == 0;
}

static void destroy_aggregator(void *context)
{
    struct aggregator *aggregator = context;
    for (int i = 0; i < PARTITION_COUNT; i++)
        dlog_buffer_free(&aggregator->partitions[i]);
    dlog_buffer_free(&aggregator->top_groups);
    dlog_buffer_free(&aggregator->is_job_selected);
    free(aggregator);
}

bool archive_aggregate_rows(sqlite3 *db, const struct archive_aggregation *aggregation,
                            struct dlog_error *error)
{
    struct aggregator *aggregator = calloc(1, sizeof *aggregator);
    if (!aggregator)
        return dlog_set_out_of_memory(error, "the groups of the ranking");
    aggregator->metric = aggregation->metric;
    aggregator->row_limit = aggregation->row_limit;
    aggregator->min_selected_job = INT64_MAX;
    aggregator->threshold = -1;
    /* From here on the connection owns the aggregator, even if this call fails. */
    if (sqlite3_create_function_v2(db, "aggregate_row", ARGUMENT_COUNT, SQLITE_UTF8, aggregator, NULL,
                                   aggregate_row, return_null, destroy_aggregator) != SQLITE_OK ||
        sqlite3_create_function(db, "select_job", 1, SQLITE_UTF8, aggregator, NULL, select_job,
                                return_null) != SQLITE_OK ||
        !scan_rows(db, aggregator, aggregation))
        return archive_set_sql_error(error, db, NULL);
    if (!merge_partitions(aggregator))
        return dlog_set_out_of_memory(error, "the groups of the ranking");
    return create_top_groups_table(db, aggregator) || archive_set_sql_error(error, db, NULL);
}
