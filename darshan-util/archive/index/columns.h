/* The columns that the indexer fills for each job. One list for each table generates both a row structure and
 * the table's INSERT statement, which names its columns. To add a column, append a migration in
 * db/migrations.c, list the column here, and set its member in job-rows.c. */
#ifndef DARSHAN_UTIL_ARCHIVE_INDEX_COLUMNS_H
#define DARSHAN_UTIL_ARCHIVE_INDEX_COLUMNS_H

#include <stddef.h>
#include <stdint.h>

/* Column types, each with the C type of its member. */
enum archive_column_type {
    ARCHIVE_INTEGER, /* stored as it is */
    ARCHIVE_COUNT,   /* NULL if negative */
    ARCHIVE_SECONDS, /* NULL if negative */
    ARCHIVE_TEXT,    /* NULL if null or empty; bytes that are not UTF-8 are stored as \xHH */
    ARCHIVE_PATH,    /* a blob if it is not UTF-8, so that the file can still be opened */
};
#define ARCHIVE_INTEGER_MEMBER int64_t
#define ARCHIVE_COUNT_MEMBER int64_t
#define ARCHIVE_SECONDS_MEMBER double
#define ARCHIVE_TEXT_MEMBER const char *
#define ARCHIVE_PATH_MEMBER const char *

/* The column `place` is a row's 1-based position among the rows of its job. */
enum { ARCHIVE_MAX_POSITION = 127 };

/* X(row structure, column name, type). The column with the job's id is not listed: the store fills it. */
// clang-format off
#define ARCHIVE_JOB_COLUMNS(X, row) \
    X(row, start_time, ARCHIVE_INTEGER) X(row, jobid, ARCHIVE_INTEGER) X(row, uid, ARCHIVE_INTEGER) \
    X(row, user, ARCHIVE_TEXT) X(row, account, ARCHIVE_TEXT) X(row, queue, ARCHIVE_TEXT) \
    X(row, program, ARCHIVE_TEXT) X(row, command, ARCHIVE_TEXT) \
    X(row, nprocs, ARCHIVE_COUNT) X(row, nodes, ARCHIVE_COUNT) \
    X(row, run_seconds, ARCHIVE_SECONDS) X(row, io_seconds, ARCHIVE_SECONDS) X(row, lost_seconds, ARCHIVE_SECONDS) \
    X(row, bytes_read, ARCHIVE_COUNT) X(row, bytes_written, ARCHIVE_COUNT) X(row, files, ARCHIVE_COUNT) \
    X(row, finding, ARCHIVE_TEXT) X(row, ending, ARCHIVE_TEXT) X(row, partial, ARCHIVE_INTEGER) \
    ARCHIVE_RESOURCE_COLUMNS(X, row) \
    X(row, path, ARCHIVE_PATH) X(row, missing, ARCHIVE_INTEGER)

#define ARCHIVE_MODULE_COLUMNS(X, row) \
    X(row, module, ARCHIVE_TEXT) X(row, files, ARCHIVE_COUNT) \
    X(row, bytes_read, ARCHIVE_COUNT) X(row, bytes_written, ARCHIVE_COUNT) \
    X(row, reads, ARCHIVE_COUNT) X(row, writes, ARCHIVE_COUNT) \
    X(row, io_seconds, ARCHIVE_SECONDS) X(row, read_seconds, ARCHIVE_SECONDS) \
    X(row, write_seconds, ARCHIVE_SECONDS) X(row, meta_seconds, ARCHIVE_SECONDS) X(row, partial, ARCHIVE_INTEGER)

#define ARCHIVE_FILE_SYSTEM_COLUMNS(X, row) \
    ARCHIVE_PATH_TOTAL_COLUMNS(X, row) X(row, type, ARCHIVE_TEXT) X(row, files, ARCHIVE_COUNT)

#define ARCHIVE_FILE_COLUMNS(X, row) \
    ARCHIVE_PATH_TOTAL_COLUMNS(X, row) X(row, file_system, ARCHIVE_TEXT) X(row, ranks, ARCHIVE_COUNT)

#define ARCHIVE_PROCESS_COLUMNS(X, row) \
    X(row, place, ARCHIVE_INTEGER) X(row, rank, ARCHIVE_COUNT) X(row, pid, ARCHIVE_COUNT) \
    X(row, host, ARCHIVE_TEXT) X(row, command, ARCHIVE_TEXT) \
    X(row, run_seconds, ARCHIVE_SECONDS) X(row, io_seconds, ARCHIVE_SECONDS) \
    X(row, bytes_read, ARCHIVE_COUNT) X(row, bytes_written, ARCHIVE_COUNT) \
    ARCHIVE_RESOURCE_COLUMNS(X, row)

#define ARCHIVE_FINDING_COLUMNS(X, row) \
    X(row, place, ARCHIVE_INTEGER) X(row, kind, ARCHIVE_TEXT) X(row, lost_seconds, ARCHIVE_SECONDS) \
    X(row, title, ARCHIVE_TEXT) X(row, files, ARCHIVE_COUNT) X(row, worst_file, ARCHIVE_TEXT)

/* Groups of columns that two tables have. */
#define ARCHIVE_RESOURCE_COLUMNS(X, row) \
    X(row, cpu_seconds, ARCHIVE_SECONDS) X(row, peak_memory, ARCHIVE_COUNT) \
    X(row, cycles, ARCHIVE_COUNT) X(row, instructions, ARCHIVE_COUNT) X(row, cache_misses, ARCHIVE_COUNT)
#define ARCHIVE_PATH_TOTAL_COLUMNS(X, row) \
    X(row, place, ARCHIVE_INTEGER) X(row, path, ARCHIVE_TEXT) \
    X(row, bytes_read, ARCHIVE_COUNT) X(row, bytes_written, ARCHIVE_COUNT) \
    X(row, io_seconds, ARCHIVE_SECONDS) X(row, lost_seconds, ARCHIVE_SECONDS)

/* X(enumerator, SQL table, its column with the job's id, row structure, list of the other columns) */
#define ARCHIVE_TABLES(X) \
    X(ARCHIVE_JOBS, "jobs", "id", archive_job_row, ARCHIVE_JOB_COLUMNS) \
    X(ARCHIVE_MODULES, "modules", "job", archive_module_row, ARCHIVE_MODULE_COLUMNS) \
    X(ARCHIVE_FILE_SYSTEMS, "file_systems", "job", archive_file_system_row, ARCHIVE_FILE_SYSTEM_COLUMNS) \
    X(ARCHIVE_FILES, "files", "job", archive_file_row, ARCHIVE_FILE_COLUMNS) \
    X(ARCHIVE_PROCESSES, "processes", "job", archive_process_row, ARCHIVE_PROCESS_COLUMNS) \
    X(ARCHIVE_FINDINGS, "findings", "job", archive_finding_row, ARCHIVE_FINDING_COLUMNS)

#define ARCHIVE_DECLARE_MEMBER(row, column, type) type##_MEMBER column;
#define ARCHIVE_DECLARE_ROW(id, table, job_column, row, COLUMNS) struct row { COLUMNS(ARCHIVE_DECLARE_MEMBER, row) };
ARCHIVE_TABLES(ARCHIVE_DECLARE_ROW)

#define ARCHIVE_TABLE_ENUMERATOR(id, ...) id,
enum archive_table_id { ARCHIVE_TABLES(ARCHIVE_TABLE_ENUMERATOR) ARCHIVE_TABLE_COUNT };

/* Evaluates to the table whose row structure is the type of `value`. */
#define ARCHIVE_TABLE_ASSOCIATION(id, table, job_column, row, COLUMNS) , struct row: id
#define ARCHIVE_GET_TABLE_ID(value) _Generic(value ARCHIVE_TABLES(ARCHIVE_TABLE_ASSOCIATION))
// clang-format on

struct archive_column {
    const char *name;
    enum archive_column_type type;
    size_t member_offset;
};

struct archive_table {
    const char *name, *job_column;
    const struct archive_column *columns;
    size_t column_count;
};

extern const struct archive_table archive_tables[ARCHIVE_TABLE_COUNT];

#endif
