/* Rows converted to SQL values. Worker threads convert them in parallel, so that the store, which is
 * serialised, only has to bind them. */
#ifndef DARSHAN_UTIL_ARCHIVE_INDEX_ROW_BUFFER_H
#define DARSHAN_UTIL_ARCHIVE_INDEX_ROW_BUFFER_H

#include "darshan-log/base/buffer.h"
#include "darshan-util/archive/index/columns.h"

#include <sqlite3.h>

enum archive_value_type {
    ARCHIVE_NULL_VALUE,
    ARCHIVE_INTEGER_VALUE,
    ARCHIVE_REAL_VALUE,
    ARCHIVE_UTF8_VALUE,
    ARCHIVE_INVALID_UTF8_VALUE, /* escaped when it is bound, because other SQLite clients fail on invalid text
                                 */
    ARCHIVE_BLOB_VALUE,
};

struct archive_value {
    enum archive_value_type type;
    int text_size;
    union {
        int64_t integer;
        double real;
        const char *text; /* not owned */
    };
};

/* A row buffer is a dlog_buffer that contains these structures contiguously. */
struct archive_buffered_row {
    enum archive_table_id table;
    struct archive_value values[]; /* one for each element of archive_tables[table].columns */
};

static inline size_t archive_get_buffered_row_size(enum archive_table_id table)
{
    return sizeof(struct archive_buffered_row) +
           archive_tables[table].column_count * sizeof(struct archive_value);
}

/* Appends `row`, a row structure of columns.h. Its strings are not copied. `buffer->failed` records a
 * failure. */
#define ARCHIVE_APPEND_ROW(buffer, row) archive_append_row(buffer, ARCHIVE_GET_TABLE_ID(row), &(row))
void archive_append_row(struct dlog_buffer *buffer, enum archive_table_id table, const void *row);

/* `type` is ARCHIVE_TEXT or ARCHIVE_PATH. Only a null `text` becomes NULL. */
struct archive_value archive_make_text_value(const char *text, enum archive_column_type type);

/* Returns false if out of memory. */
bool archive_bind_value(sqlite3_stmt *statement, int parameter, struct archive_value value);

#endif
