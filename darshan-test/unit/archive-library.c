/* Uses the archive and the table writer as libraries, without the command line. The working directory must
 * have two logs in logs/. */
#include "darshan-util/archive/db/database.h"
#include "darshan-util/archive/db/migrations.h"
#include "darshan-util/archive/index/columns.h"
#include "darshan-util/archive/index/indexer.h"
#include "darshan-util/output/table/aligned-text.h"
#include "darshan-util/output/table/csv.h"
#include "darshan-util/output/table/json-objects.h"

#include <assert.h>
#include <unistd.h>

static struct dlog_error error;

/* The second archive_index_logs call would block if the first had not released the index lock. */
static void test_indexer_can_run_repeatedly_in_one_process(void)
{
    struct archive_index_options options = {
        .root = "logs", .database_path = "index.db", .max_log_memory = 1 << 30};
    struct archive_index_stats stats;
    assert(archive_index_logs(&options, &stats, &error));
    assert(stats.indexed_count == 2);
    assert(archive_index_logs(&options, &stats, &error));
    assert(stats.indexed_count == 0);
    assert(stats.unchanged_count == 2);
    options.database_path = "absent/index.db";
    assert(!archive_index_logs(&options, &stats, &error));
    assert(!strcmp(error.message, "absent/index.db: No such file or directory"));
}

static void test_column_lists_cover_the_schema(sqlite3 *db)
{
    for (const struct archive_table *table = archive_tables; table < archive_tables + ARCHIVE_TABLE_COUNT;
         table++)
        assert(archive_execute_sql(db, "SELECT count(*) FROM pragma_table_info(%Q)", table->name) ==
               (int64_t)table->column_count + 1);
}

static void test_migrations_are_atomic_and_applied_once(sqlite3 *db)
{
    int version = archive_current_schema.version;
    const char *migrations[version + 2];
    memcpy(migrations, archive_current_schema.migrations, version * sizeof *migrations);
    migrations[version] = "ALTER TABLE jobs ADD COLUMN doubled; UPDATE jobs SET doubled = 2 * bytes_written";
    migrations[version + 1] = "DROP TABLE absent";
    const struct archive_schema valid_schema = {version + 1, migrations},
                                failing_schema = {version + 2, migrations};

    assert(!archive_check_schema(db, "index.db", &valid_schema, &error));
    assert(strstr(error.message, "darshan archive index migrates it"));
    assert(!archive_migrate_schema(db, "index.db", &failing_schema, &error));
    assert(strstr(error.message, "no such table: absent"));
    assert(archive_execute_sql(db, "PRAGMA user_version") == version);
    assert(archive_execute_sql(db, "SELECT sum(doubled) FROM jobs") == -1);

    assert(archive_migrate_schema(db, "index.db", &valid_schema, &error));
    assert(archive_migrate_schema(db, "index.db", &valid_schema, &error));
    assert(archive_check_schema(db, "index.db", &valid_schema, &error));
    assert(archive_execute_sql(db, "SELECT sum(doubled) FROM jobs") == 4000);
    assert(!archive_migrate_schema(db, "index.db", &archive_current_schema, &error));
}

/* Prints a row with a prefix and omitted cells, and checks that a cell of the wrong type is rejected. */
static void test_table_format(const struct table_format *format)
{
    struct output_buffer output;
    struct table_writer writer;
    assert(output_buffer_open(&output, STDOUT_FILENO));
    table_open(&writer, format, &output, (struct table_options){0}, &error);
    table_add_column(&writer, "id", TABLE_ID, NULL);
    table_add_column(&writer, "count", TABLE_INTEGER, NULL);
    size_t list_column = table_add_column(&writer, "list", TABLE_INTEGER_LIST, NULL);
    table_add_column(&writer, "text", TABLE_TEXT, NULL);
    assert(table_write_header(&writer));
    table_set_row_prefix(&writer, &(struct table_value){.unsigned_integer = 255}, 1);
    table_begin_row(&writer);
    table_put_cell(&writer, list_column, TABLE_INTEGER_LIST,
                   (struct table_value){.items = (int64_t[]){1, -2}, .length = 2});
    table_end_row(&writer);
    assert(table_close(&writer));

    assert(output_buffer_flush(&output) == 0);
    output.fd = -1; /* discards the invalid table */
    table_open(&writer, format, &output, (struct table_options){0}, &error);
    size_t count_column = table_add_column(&writer, "count", TABLE_INTEGER, NULL);
    assert(table_write_header(&writer));
    table_begin_row(&writer);
    table_put_real(&writer, count_column, 0.5);
    table_end_row(&writer);
    assert(!table_close(&writer));
    assert(strstr(error.message, "row 1: cell of column count has type"));
    output_buffer_close(&output);
}

int main(void)
{
    test_indexer_can_run_repeatedly_in_one_process();
    struct archive_write_connection connection;
    assert(archive_open_for_writing(&connection, "index.db", NULL, &error));
    test_column_lists_cover_the_schema(connection.db);
    test_migrations_are_atomic_and_applied_once(connection.db);
    archive_close_write_connection(&connection);
    test_table_format(&table_csv_format);
    test_table_format(&table_jsonl_format);
    test_table_format(&table_json_array_format);
    test_table_format(&table_aligned_text_format);
    return 0;
}
