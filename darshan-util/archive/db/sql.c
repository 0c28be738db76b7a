#include "darshan-util/archive/db/sql.h"

#include <stdarg.h>
#include <stddef.h>

static sqlite3_stmt *prepare_formatted(sqlite3 *db, const char *format, va_list arguments)
{
    sqlite3_stmt *statement = NULL;
    char *sql = sqlite3_vmprintf(format, arguments);
    if (sql)
        sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    sqlite3_free(sql);
    return statement;
}

sqlite3_stmt *archive_prepare_sql(sqlite3 *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *statement = prepare_formatted(db, format, arguments);
    va_end(arguments);
    return statement;
}

int64_t archive_execute_sql(sqlite3 *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *statement = prepare_formatted(db, format, arguments);
    va_end(arguments);
    int64_t value = 0;
    while (statement && sqlite3_step(statement) == SQLITE_ROW)
        value = sqlite3_column_int64(statement, 0);
    return statement && sqlite3_finalize(statement) == SQLITE_OK ? value : -1;
}

bool archive_set_sql_error(struct dlog_error *error, sqlite3 *db, const char *path)
{
    /* The only failure that the connection does not record is an allocation outside of it, such as that of
     * the statement's text. */
    int code = sqlite3_errcode(db);
    bool is_recorded = code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE;
    return dlog_set_error(error, "%s%s%s", path ?: "", path ? ": " : "",
                          is_recorded ? sqlite3_errmsg(db) : sqlite3_errstr(SQLITE_NOMEM));
}
