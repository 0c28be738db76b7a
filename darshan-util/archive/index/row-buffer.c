#include "darshan-util/archive/index/row-buffer.h"

#include "darshan-log/base/utf8.h"

#include <stdlib.h>
#include <string.h>

static bool is_valid_utf8(const char *text, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t offset = 0, sequence_length; offset < length; offset += sequence_length) {
        sequence_length = bytes[offset] & 0x80 ? dlog_get_utf8_length(bytes + offset, length - offset) : 1;
        if (!sequence_length)
            return false;
    }
    return true;
}

struct archive_value archive_make_text_value(const char *text, enum archive_column_type type)
{
    if (!text)
        return (struct archive_value){.type = ARCHIVE_NULL_VALUE};
    struct archive_value value = {ARCHIVE_UTF8_VALUE, (int)strlen(text), .text = text};
    if (!is_valid_utf8(text, value.text_size))
        value.type = type == ARCHIVE_PATH ? ARCHIVE_BLOB_VALUE : ARCHIVE_INVALID_UTF8_VALUE;
    return value;
}

static struct archive_value convert_member(const void *member, enum archive_column_type type)
{
    if (type == ARCHIVE_SECONDS) {
        double seconds = *(const double *)member;
        return (struct archive_value){seconds >= 0 ? ARCHIVE_REAL_VALUE : ARCHIVE_NULL_VALUE,
                                      .real = seconds};
    }
    if (type == ARCHIVE_INTEGER || type == ARCHIVE_COUNT) {
        int64_t integer = *(const int64_t *)member;
        bool is_known = integer >= 0 || type == ARCHIVE_INTEGER;
        return (struct archive_value){is_known ? ARCHIVE_INTEGER_VALUE : ARCHIVE_NULL_VALUE,
                                      .integer = integer};
    }
    const char *text = *(const char *const *)member;
    return archive_make_text_value(text && *text ? text : NULL, type);
}

void archive_append_row(struct dlog_buffer *buffer, enum archive_table_id table, const void *row)
{
    struct archive_buffered_row *buffered = dlog_buffer_extend(buffer, archive_get_buffered_row_size(table));
    if (!buffered)
        return;
    buffered->table = table;
    const struct archive_column *columns = archive_tables[table].columns;
    for (size_t i = 0, count = archive_tables[table].column_count; i < count; i++)
        buffered->values[i] = convert_member((const char *)row + columns[i].member_offset, columns[i].type);
}

static int bind_escaped_text(sqlite3_stmt *statement, int parameter, struct archive_value value)
{
    size_t capacity = 4 * (size_t)value.text_size + 2;
    char *escaped = malloc(capacity);
    if (!escaped)
        return SQLITE_NOMEM;
    int length = (int)dlog_copy_as_valid_utf8(escaped, capacity, value.text, value.text_size, "");
    return sqlite3_bind_text(statement, parameter, escaped, length, free);
}

bool archive_bind_value(sqlite3_stmt *statement, int parameter, struct archive_value value)
{
    switch (value.type) {
    case ARCHIVE_INTEGER_VALUE:
        return sqlite3_bind_int64(statement, parameter, value.integer) == SQLITE_OK;
    case ARCHIVE_REAL_VALUE:
        return sqlite3_bind_double(statement, parameter, value.real) == SQLITE_OK;
    case ARCHIVE_UTF8_VALUE:
        return sqlite3_bind_text(statement, parameter, value.text, value.text_size, SQLITE_STATIC) ==
               SQLITE_OK;
    case ARCHIVE_INVALID_UTF8_VALUE:
        return bind_escaped_text(statement, parameter, value) == SQLITE_OK;
    case ARCHIVE_BLOB_VALUE:
        return sqlite3_bind_blob(statement, parameter, value.text, value.text_size, SQLITE_STATIC) ==
               SQLITE_OK;
    default:
        return sqlite3_bind_null(statement, parameter) == SQLITE_OK;
    }
}
