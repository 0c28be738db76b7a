/* The indexer's writes to the database. A log's rows and its directory entry are always in the same
 * transaction, so the next run reads again exactly those logs that were not committed.
 *
 * The first failure sets `failed` and the error message. Every later operation does nothing, and the open
 * transaction is never committed. */
#ifndef DARSHAN_UTIL_ARCHIVE_INDEX_STORE_H
#define DARSHAN_UTIL_ARCHIVE_INDEX_STORE_H

#include "darshan-log/base/buffer.h"
#include "darshan-util/archive/db/database.h"
#include "darshan-util/archive/index/columns.h"
#include "darshan-util/archive/index/tree-walker.h"

#include <stdatomic.h>

struct archive_store {
    struct archive_write_connection connection;
    const char *path;
    pthread_mutex_t mutex;
    atomic_bool failed; /* may be read without the lock */
    struct dlog_error *error;
    int64_t last_job_id;
    sqlite3_stmt *insert_row[ARCHIVE_TABLE_COUNT], *delete_job_rows[ARCHIVE_TABLE_COUNT];
    sqlite3_stmt *select_directory, *insert_directory, *select_entry, *replace_entry;
};

/* A file of the log tree. */
struct archive_entry_key {
    int64_t directory_id;
    const char *name;
};

/* The arguments are those of archive_open_for_writing. `error` must outlive the store. */
bool archive_store_open(struct archive_store *store, const char *path,
                        const struct dlog_message_handler *wait_notices, struct dlog_error *error);
/* Discards uncommitted changes. Returns false if any operation has failed. */
bool archive_store_close(struct archive_store *store);

/* Also begins a transaction, if none is open. All functions below require the lock. */
void archive_store_lock(struct archive_store *store);
void archive_store_unlock(struct archive_store *store);

void archive_store_commit(struct archive_store *store);

/* Inserts the directory if it is new. */
int64_t archive_store_get_directory_id(struct archive_store *store, const char *path);

/* Returns the fingerprint with which the file was indexed, or 0 if it was not. */
int64_t archive_store_get_fingerprint(struct archive_store *store, struct archive_entry_key key);

/* Both replace any earlier entry for the file, and its job. `rows` is a row buffer (row-buffer.h). */
void archive_store_put_job(struct archive_store *store, struct archive_entry_key key, int64_t fingerprint,
                           const struct dlog_buffer *rows);
void archive_store_put_skipped(struct archive_store *store, struct archive_entry_key key, const char *reason);

/* After a complete traversal of `root`, marks the jobs whose logs no longer exist. Deletes those whose logs
 * were indexed again under another path, or all of them if `prune` is set. Returns the number that remain. */
int64_t archive_store_update_missing_jobs(struct archive_store *store,
                                          const struct archive_tree_walker *walker, const char *root,
                                          bool prune);

#endif
