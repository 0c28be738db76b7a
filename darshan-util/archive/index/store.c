#include "darshan-util/archive/index/store.h"

#include "darshan-log/base/mounts.h"
#include "darshan-util/archive/index/row-buffer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The result columns of `select_entry`. */
enum { ENTRY_FINGERPRINT, ENTRY_JOB };

static void record_failure(struct archive_store *store)
{
    if (!store->failed)
        archive_set_sql_error(store->error, store->connection.db, store->path);
    store->failed = true;
}

static sqlite3_stmt *check_prepared(struct archive_store *store, sqlite3_stmt *statement)
{
    if (!statement)
        record_failure(store);
    return statement;
}

static sqlite3_stmt *prepare_statement(struct archive_store *store, const char *sql)
{
    return check_prepared(store, archive_prepare_sql(store->connection.db, "%s", sql));
}

/* Returns whether there is a result row. If there is none, the statement has been reset. */
static bool step_statement(struct archive_store *store, sqlite3_stmt *statement)
{
    if (!store->failed && sqlite3_step(statement) == SQLITE_ROW)
        return true;
    if (sqlite3_reset(statement) != SQLITE_OK)
        record_failure(store);
    return false;
}

/* Returns one column of the first result row, or 0 if there is none. */
static int64_t select_integer(struct archive_store *store, sqlite3_stmt *statement, int column)
{
    int64_t value = step_statement(store, statement) ? sqlite3_column_int64(statement, column) : 0;
    sqlite3_reset(statement);
    return value;
}

/* Returns the result of archive_execute_sql. */
static int64_t execute_sql(struct archive_store *store, const char *sql)
{
    int64_t result = store->failed ? -1 : archive_execute_sql(store->connection.db, "%s", sql);
    if (result < 0)
        record_failure(store);
    return result;
}

static void bind_value(struct archive_store *store, sqlite3_stmt *statement, int parameter,
                       struct archive_value value)
{
    if (!archive_bind_value(statement, parameter, value))
        record_failure(store);
}

static sqlite3_stmt *prepare_insert(struct archive_store *store, const struct archive_table *table)
{
    sqlite3_str *builder = sqlite3_str_new(store->connection.db);
    /* A failure discards the entire transaction anyway, and OR FAIL saves SQLite a journal for each
     * statement. */
    sqlite3_str_appendf(builder, "INSERT OR FAIL INTO %s (%s", table->name, table->job_column);
    for (size_t i = 0; i < table->column_count; i++)
        sqlite3_str_appendf(builder, ", %s", table->columns[i].name);
    sqlite3_str_appendall(builder, ") VALUES (?");
    for (size_t i = 0; i < table->column_count; i++)
        sqlite3_str_appendall(builder, ", ?");
    sqlite3_str_appendall(builder, ")");
    char *sql = sqlite3_str_finish(builder);
    sqlite3_stmt *statement = sql ? prepare_statement(store, sql) : check_prepared(store, NULL);
    sqlite3_free(sql);
    return statement;
}

bool archive_store_open(struct archive_store *store, const char *path,
                        const struct dlog_message_handler *wait_notices, struct dlog_error *error)
{
    *store =
        (struct archive_store){.path = path, .mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, .error = error};
    if (!archive_open_for_writing(&store->connection, path, wait_notices, error))
        return false;
    for (int i = 0; i < ARCHIVE_TABLE_COUNT; i++) {
        const struct archive_table *table = &archive_tables[i];
        store->insert_row[i] = prepare_insert(store, table);
        store->delete_job_rows[i] =
            check_prepared(store, archive_prepare_sql(store->connection.db, "DELETE FROM %s WHERE %s = ?",
                                                      table->name, table->job_column));
    }
    store->select_directory = prepare_statement(store, "SELECT id FROM directories WHERE path = ?");
    store->insert_directory = prepare_statement(store, "INSERT INTO directories (path) VALUES (?)");
    store->select_entry =
        prepare_statement(store, "SELECT stamp, job FROM entries WHERE directory = ? AND name = ?");
    store->replace_entry = prepare_statement(
        store, "REPLACE INTO entries (directory, name, stamp, job, problem) VALUES (?, ?, ?, ?, ?)");
    store->last_job_id = execute_sql(store, "SELECT max(id) FROM jobs");
    return !store->failed || archive_store_close(store);
}

bool archive_store_close(struct archive_store *store)
{
    archive_close_write_connection(&store->connection);
    return !store->failed;
}

void archive_store_lock(struct archive_store *store)
{
    pthread_mutex_lock(&store->mutex);
    if (sqlite3_get_autocommit(store->connection.db))
        execute_sql(store, "BEGIN IMMEDIATE");
}

void archive_store_unlock(struct archive_store *store)
{
    pthread_mutex_unlock(&store->mutex);
}

void archive_store_commit(struct archive_store *store)
{
    execute_sql(store, "COMMIT");
}

int64_t archive_store_get_directory_id(struct archive_store *store, const char *path)
{
    struct archive_value value = archive_make_text_value(path, ARCHIVE_PATH);
    bind_value(store, store->select_directory, 1, value);
    int64_t id = select_integer(store, store->select_directory, 0);
    if (id)
        return id;
    bind_value(store, store->insert_directory, 1, value);
    step_statement(store, store->insert_directory);
    return sqlite3_last_insert_rowid(store->connection.db);
}

/* Binds the first two parameters, and returns `statement`. */
static sqlite3_stmt *bind_entry_key(struct archive_store *store, sqlite3_stmt *statement,
                                    struct archive_entry_key key)
{
    sqlite3_bind_int64(statement, 1, key.directory_id);
    bind_value(store, statement, 2, archive_make_text_value(key.name, ARCHIVE_PATH));
    return statement;
}

int64_t archive_store_get_fingerprint(struct archive_store *store, struct archive_entry_key key)
{
    return select_integer(store, bind_entry_key(store, store->select_entry, key), ENTRY_FINGERPRINT);
}

static void delete_job(struct archive_store *store, int64_t job_id)
{
    for (int table = 0; table < ARCHIVE_TABLE_COUNT; table++) {
        sqlite3_bind_int64(store->delete_job_rows[table], 1, job_id);
        step_statement(store, store->delete_job_rows[table]);
    }
}

/* Returns the id of the deleted job, or 0 if the entry had none. */
static int64_t delete_job_of_entry(struct archive_store *store, struct archive_entry_key key)
{
    int64_t job_id = select_integer(store, bind_entry_key(store, store->select_entry, key), ENTRY_JOB);
    if (job_id)
        delete_job(store, job_id);
    return job_id;
}

static void insert_rows(struct archive_store *store, int64_t job_id, const struct dlog_buffer *rows)
{
    for (size_t offset = 0; offset < rows->size;) {
        const struct archive_buffered_row *row = (const void *)(rows->data + offset);
        sqlite3_stmt *insert = store->insert_row[row->table];
        sqlite3_bind_int64(insert, 1, job_id);
        for (int i = 0, count = (int)archive_tables[row->table].column_count; i < count; i++)
            bind_value(store, insert, i + 2, row->values[i]);
        step_statement(store, insert);
        offset += archive_get_buffered_row_size(row->table);
    }
}

/* Either `job_id` is 0 or `skip_reason` is NULL. */
static void replace_entry(struct archive_store *store, struct archive_entry_key key, int64_t fingerprint,
                          int64_t job_id, const char *skip_reason)
{
    sqlite3_stmt *statement = bind_entry_key(store, store->replace_entry, key);
    sqlite3_bind_int64(statement, 3, fingerprint);
    bind_value(
        store, statement, 4,
        (struct archive_value){job_id ? ARCHIVE_INTEGER_VALUE : ARCHIVE_NULL_VALUE, .integer = job_id});
    bind_value(store, statement, 5, archive_make_text_value(skip_reason, ARCHIVE_TEXT));
    step_statement(store, statement);
}

void archive_store_put_job(struct archive_store *store, struct archive_entry_key key, int64_t fingerprint,
                           const struct dlog_buffer *rows)
{
    int64_t job_id = delete_job_of_entry(store, key) ?: ++store->last_job_id;
    insert_rows(store, job_id, rows);
    replace_entry(store, key, fingerprint, job_id, NULL);
}

void archive_store_put_skipped(struct archive_store *store, struct archive_entry_key key, const char *reason)
{
    delete_job_of_entry(store, key);
    /* The cause may be temporary, such as an I/O error, so the fingerprint 0 makes the next run try again. */
    replace_entry(store, key, 0, 0, reason);
}

/* Tests whether the file no longer exists, or is a directory that was skipped but can now be listed. */
static bool is_entry_obsolete(const char *directory, const char *name)
{
    char path[2 * PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s/%s", directory, name);
    if (lstat(path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR;
    return S_ISDIR(status.st_mode) && access(path, R_OK) == 0;
}

static void delete_obsolete_entries(struct archive_store *store, int64_t directory_id, const char *directory)
{
    sqlite3_stmt *entries = prepare_statement(store, "SELECT name, job FROM entries WHERE directory = ?");
    sqlite3_stmt *delete_entry =
        prepare_statement(store, "DELETE FROM entries WHERE directory = ? AND name = ?");
    sqlite3_stmt *set_missing = prepare_statement(store, "UPDATE jobs SET missing = 1 WHERE id = ?");
    sqlite3_bind_int64(entries, 1, directory_id);
    while (step_statement(store, entries)) {
        struct archive_entry_key key = {directory_id, archive_get_column_text(entries, 0)};
        if (!is_entry_obsolete(directory, key.name))
            continue;
        sqlite3_bind_int64(set_missing, 1, sqlite3_column_int64(entries, 1));
        step_statement(store, set_missing);
        step_statement(store, bind_entry_key(store, delete_entry, key));
    }
    sqlite3_finalize(entries);
    sqlite3_finalize(delete_entry);
    sqlite3_finalize(set_missing);
}

static void mark_missing_jobs(struct archive_store *store, const struct archive_tree_walker *walker,
                              const char *root)
{
    sqlite3_stmt *directories = prepare_statement(store, "SELECT id, path FROM directories");
    sqlite3_stmt *count_entries =
        prepare_statement(store, "SELECT count(*) FROM entries WHERE directory = ?");
    while (step_statement(store, directories)) {
        int64_t id = sqlite3_column_int64(directories, 0);
        const char *path = archive_get_column_text(directories, 1);
        sqlite3_bind_int64(count_entries, 1, id);
        /* Every name from the walker has an entry, so only a directory with more entries can have obsolete
         * ones. */
        if (dlog_is_path_in_directory(path, strlen(path), root, strlen(root)) &&
            select_integer(store, count_entries, 0) > archive_get_name_count(walker, path))
            delete_obsolete_entries(store, id, path);
    }
    sqlite3_finalize(directories);
    sqlite3_finalize(count_entries);
}

int64_t archive_store_update_missing_jobs(struct archive_store *store,
                                          const struct archive_tree_walker *walker, const char *root,
                                          bool prune)
{
    mark_missing_jobs(store, walker, root);
    sqlite3_stmt *deletable_jobs = prepare_statement(
        store,
        "SELECT id FROM jobs AS old WHERE missing AND (? OR EXISTS (SELECT 1 FROM jobs WHERE "
        "start_time = old.start_time AND user = old.user AND nprocs = old.nprocs AND jobid = old.jobid AND "
        "run_seconds = old.run_seconds AND command IS old.command AND NOT missing))");
    sqlite3_bind_int(deletable_jobs, 1, prune);
    while (step_statement(store, deletable_jobs))
        delete_job(store, sqlite3_column_int64(deletable_jobs, 0));
    sqlite3_finalize(deletable_jobs);
    return execute_sql(store, "SELECT count(*) FROM jobs WHERE missing");
}
