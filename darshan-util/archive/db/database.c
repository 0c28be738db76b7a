#include "darshan-util/archive/db/database.h"

#include "darshan-util/archive/db/migrations.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUSY_TIMEOUT_MS = 60000, INDEX_FILE_MODE = 0600 };

static sqlite3 *open_connection(const char *path, int flags, struct dlog_error *error)
{
    sqlite3 *db = NULL;
    struct stat status;
    char absolute_path[PATH_MAX]; /* SQLite would interpret a relative path such as "file:x" or ":memory:" */
    if (!realpath(path, absolute_path) || stat(absolute_path, &status) != 0 ||
        access(absolute_path, R_OK) != 0) {
        dlog_set_error(error, "%s: %m", path);
    } else if (!S_ISREG(status.st_mode)) {
        dlog_set_error(error, "%s: not a regular file: the file type is %#o, expected %#o", path,
                       status.st_mode & S_IFMT, S_IFREG);
    } else if (sqlite3_open_v2(absolute_path, &db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        archive_set_sql_error(error, db, path);
        sqlite3_close(db);
        return NULL;
    } else {
        sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
    }
    return db;
}

sqlite3 *archive_open_read_only(const char *path, struct dlog_error *error)
{
    sqlite3 *db = open_connection(path, SQLITE_OPEN_READONLY, error);
    if (!db || !archive_check_schema(db, path, &archive_current_schema, error)) {
        sqlite3_close(db);
        return NULL;
    }
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0); /* ATTACH and VACUUM INTO would write other files */
    archive_execute_sql(db, "PRAGMA mmap_size = %lld", 1LL << 40);
    return db;
}

/* Locks byte 0, which SQLite's own locks do not cover. */
static bool acquire_indexer_lock(int fd, const char *path, const struct dlog_message_handler *wait_notices)
{
    struct flock lock = {.l_type = F_WRLCK, .l_len = 1};
    if (fcntl(fd, F_OFD_SETLK, &lock) == 0)
        return true;
    if (errno != EAGAIN && errno != EACCES)
        return false;
    dlog_report_message(wait_notices, "waiting for another indexer of %s", path);
    return fcntl(fd, F_OFD_SETLKW, &lock) == 0;
}

/* The index discloses the contents of private logs, so a new one must be private. SQLite gives the -wal and
 * -shm files the same mode. */
static bool restrict_empty_file(int fd, const char *path, struct dlog_error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return dlog_set_error(error, "%s: %m", path);
    if (status.st_size)
        return true;
    if (status.st_uid != geteuid())
        return dlog_set_error(
            error, "%s: the empty file is owned by uid %u, expected %u; its owner could read the index", path,
            status.st_uid, geteuid());
    return fchmod(fd, INDEX_FILE_MODE) == 0 ||
           dlog_set_error(error, "%s: cannot set mode %#o: %m", path, INDEX_FILE_MODE);
}

bool archive_open_for_writing(struct archive_write_connection *connection, const char *path,
                              const struct dlog_message_handler *wait_notices, struct dlog_error *error)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, INDEX_FILE_MODE);
    if (fd < 0)
        return dlog_set_error(error, "%s: %m", path);
    sqlite3 *db = NULL;
    if (acquire_indexer_lock(fd, path, wait_notices))
        db = open_connection(path, SQLITE_OPEN_READWRITE, error);
    else
        dlog_set_error(error, "%s: cannot lock the index: %m", path);
    if (!db || !restrict_empty_file(fd, path, error) ||
        !archive_migrate_schema(db, path, &archive_current_schema, error)) {
        sqlite3_close(db);
        close(fd);
        return false;
    }
    /* A reader without write permission for the directory needs the -wal and -shm files to exist. */
    sqlite3_file_control(db, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    sqlite3_exec(db,
                 "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -24000; PRAGMA wal_autocheckpoint = 8000;"
                 "PRAGMA journal_size_limit = 100000000",
                 NULL, NULL, NULL);
    *connection = (struct archive_write_connection){db, fd};
    return true;
}

void archive_close_write_connection(struct archive_write_connection *connection)
{
    archive_execute_sql(connection->db,
                        "PRAGMA journal_size_limit = 0"); /* truncates the -wal file on close */
    for (sqlite3_stmt *statement; (statement = sqlite3_next_stmt(connection->db, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(connection->db);
    /* `lock_fd` is closed last, because closing any descriptor of the file releases SQLite's POSIX locks on
     * it. */
    close(connection->lock_fd);
}
