/* Preparation and execution of SQL statements. Every `format` uses the syntax of sqlite3_mprintf. */
#ifndef DARSHAN_UTIL_ARCHIVE_DB_SQL_H
#define DARSHAN_UTIL_ARCHIVE_DB_SQL_H

#include "darshan-util/support/error.h"

#include <sqlite3.h>
#include <stdint.h>

/* Returns NULL on failure. */
sqlite3_stmt *archive_prepare_sql(sqlite3 *db, const char *format, ...);

/* Runs one statement to completion. Returns the first column of its last row, 0 if it has no rows, or -1 on
 * failure. */
int64_t archive_execute_sql(sqlite3 *db, const char *format, ...);

/* Sets `error` to the reason of the failure that has just occurred, after "PATH: " unless `path` is NULL.
 * Returns false. */
bool archive_set_sql_error(struct dlog_error *error, sqlite3 *db, const char *path);

/* Returns "" for an SQL NULL. */
static inline const char *archive_get_column_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column) ?: "";
}

#endif
