/* The versions of the index's schema. PRAGMA user_version holds the number of migrations that a database has
 * had, so a new database is created by applying all of them. */
#ifndef DARSHAN_UTIL_ARCHIVE_DB_MIGRATIONS_H
#define DARSHAN_UTIL_ARCHIVE_DB_MIGRATIONS_H

#include "darshan-util/archive/db/sql.h"

struct archive_schema {
    int version;
    const char *const *migrations; /* element N is the SQL that converts version N to version N + 1 */
};

extern const struct archive_schema archive_current_schema;

/* Checks that `db` is an index of exactly the version of `schema`. `path` is for the error message. */
bool archive_check_schema(sqlite3 *db, const char *path, const struct archive_schema *schema,
                          struct dlog_error *error);

/* Brings an empty database or an older index to the version of `schema`, in one transaction. Fails, and
 * leaves `db` unchanged, for a newer index, another application's database, or a migration that fails. */
bool archive_migrate_schema(sqlite3 *db, const char *path, const struct archive_schema *schema,
                            struct dlog_error *error);

#endif
