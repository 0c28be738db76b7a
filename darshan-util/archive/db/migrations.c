#include "darshan-util/archive/db/migrations.h"

#include "darshan-log/base/macros.h"

#include <inttypes.h>

enum { APPLICATION_ID = 0x44525348 }; /* "DRSH" */

static const char initial_schema[] = {
#include "archive-schema.inc"
    0};

/* Only append to this array, because existing indexes have had its migrations applied. darshan-test/stored
 * contains such an index, which must remain readable.
 */
static const char *const migrations[] = {initial_schema};

const struct archive_schema archive_current_schema = {DLOG_ARRAY_LENGTH(migrations), migrations};

/* Returns the version of the index, or 0 if it is not valid for `schema`. */
static int read_version(sqlite3 *db, const char *path, const struct archive_schema *schema,
                        struct dlog_error *error)
{
    int64_t application_id = archive_execute_sql(db, "PRAGMA application_id");
    if (application_id == -1)
        return archive_set_sql_error(error, db, path);
    if (application_id != APPLICATION_ID)
        return dlog_set_error(error,
                              "%s: not an index of Darshan logs: application_id is %" PRId64 ", expected %d",
                              path, application_id, APPLICATION_ID);
    int64_t version = archive_execute_sql(db, "PRAGMA user_version");
    if (version < 1 || version > schema->version)
        return dlog_set_error(error,
                              "%s: schema version is %" PRId64
                              ", expected 1 to %d; use a newer darshan, or index "
                              "into a new file",
                              path, version, schema->version);
    return (int)version;
}

bool archive_check_schema(sqlite3 *db, const char *path, const struct archive_schema *schema,
                          struct dlog_error *error)
{
    int version = read_version(db, path, schema, error);
    if (version && version < schema->version)
        dlog_set_error(error, "%s: schema version is %d, expected %d; darshan archive index migrates it",
                       path, version, schema->version);
    return version == schema->version;
}

static bool apply_migrations(sqlite3 *db, int version, const struct archive_schema *schema)
{
    bool ok = archive_execute_sql(db, "BEGIN IMMEDIATE") == 0;
    for (; ok && version < schema->version; version++)
        ok = sqlite3_exec(db, schema->migrations[version], NULL, NULL, NULL) == SQLITE_OK;
    return ok && archive_execute_sql(db, "PRAGMA application_id = %d", APPLICATION_ID) == 0 &&
           archive_execute_sql(db, "PRAGMA user_version = %d", version) == 0 &&
           archive_execute_sql(db, "COMMIT") == 0;
}

bool archive_migrate_schema(sqlite3 *db, const char *path, const struct archive_schema *schema,
                            struct dlog_error *error)
{
    int version = 0;
    if (archive_execute_sql(db, "SELECT count(*) FROM sqlite_master") == 0) {
        /* These settings are stored in the file, and cannot be changed inside a transaction. */
        if (sqlite3_exec(db, "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL", NULL, NULL, NULL) !=
            SQLITE_OK)
            return archive_set_sql_error(error, db, path);
    } else if (!(version = read_version(db, path, schema, error))) {
        return false;
    }
    if (version == schema->version || apply_migrations(db, version, schema))
        return true;
    dlog_set_error(error, "%s: cannot migrate the schema from version %d to %d: %s", path, version,
                   schema->version, sqlite3_errmsg(db));
    archive_execute_sql(db, "ROLLBACK");
    return false;
}
