#include "darshan-util/archive/index/columns.h"

#include "darshan-log/base/macros.h"

#define DEFINE_COLUMN(row, column, type) {#column, type, offsetof(struct row, column)},
#define DEFINE_COLUMN_ARRAY(id, table, job_column, row, COLUMNS) \
    static const struct archive_column row##_columns[] = {COLUMNS(DEFINE_COLUMN, row)};
ARCHIVE_TABLES(DEFINE_COLUMN_ARRAY)

#define DEFINE_TABLE(id, table, job_column, row, COLUMNS) \
    [id] = {table, job_column, row##_columns, DLOG_ARRAY_LENGTH(row##_columns)},
const struct archive_table archive_tables[ARCHIVE_TABLE_COUNT] = {ARCHIVE_TABLES(DEFINE_TABLE)};
