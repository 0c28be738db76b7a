/* Connections to the index file. A connection may be used by only one thread at a time. */
#ifndef DARSHAN_UTIL_ARCHIVE_DB_DATABASE_H
#define DARSHAN_UTIL_ARCHIVE_DB_DATABASE_H

#include "darshan-util/archive/db/sql.h"

/* Returns a connection that can neither change the index nor write another file, or NULL. Release it with
 * sqlite3_close. */
sqlite3 *archive_open_read_only(const char *path, struct dlog_error *error);

struct archive_write_connection {
    sqlite3 *db;
    int lock_fd; /* holds the lock that excludes other indexers */
};

/* Creates the index with mode 0600, or migrates an existing one. If another indexer has it open, reports that
 * to `wait_notices`, which may be NULL, and blocks until that one ends. */
bool archive_open_for_writing(struct archive_write_connection *connection, const char *path,
                              const struct dlog_message_handler *wait_notices, struct dlog_error *error);

/* Finalizes all statements, rolls back any open transaction and releases the lock. */
void archive_close_write_connection(struct archive_write_connection *connection);

#endif
