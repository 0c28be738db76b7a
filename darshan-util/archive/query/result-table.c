#include "darshan-util/archive/query/result-table.h"

#include "darshan-util/output/table/aligned-text.h"
#include "darshan-util/output/table/csv.h"
#include "darshan-util/output/table/json-objects.h"
#include "darshan-util/support/number.h"
#include "darshan-util/support/units.h"

/* The notation of CAST(value AS TEXT). */
static char *format_sqlite_real(char *out, double value)
{
    return out + strlen(sqlite3_snprintf(DLOG_NUMBER_SIZE, out, "%!.15g", value));
}

static char *format_with_byte_units(char *out, double value)
{
    return stpcpy(out, FORMAT_BYTES(value));
}

static char *format_with_time_units(char *out, double value)
{
    return stpcpy(out, FORMAT_SECONDS(value));
}

/* A repeated name gets the suffix ":NUMBER", because a JSON parser would keep only one of the values. */
static void add_unique_column(struct table_writer *writer, const char *name)
{
    char *unique_name = sqlite3_mprintf("%s", name);
    while (unique_name && table_find_column(writer, unique_name, 0) != TABLE_NO_COLUMN)
        unique_name = sqlite3_mprintf("%z:%d", unique_name, (int)writer->column_count + 1);
    if (unique_name)
        table_add_column(writer, unique_name, TABLE_VARIANT, NULL);
    else
        table_set_out_of_memory(writer);
    sqlite3_free(unique_name);
}

static void add_columns(struct table_writer *writer, sqlite3_stmt *statement,
                        enum archive_result_format format)
{
    bool has_units = format == ARCHIVE_FORMAT_TEXT_WITH_UNITS;
    for (int i = 0, count = sqlite3_column_count(statement); i < count; i++) {
        const char *name = sqlite3_column_name(statement, i);
        if (!name)
            table_set_out_of_memory(writer);
        else if (format == ARCHIVE_FORMAT_JSON)
            add_unique_column(writer, name);
        else if (has_units && strstr(name, "bytes"))
            table_add_column(writer, name, TABLE_REAL, format_with_byte_units);
        else if (has_units && strstr(name, "seconds"))
            table_add_column(writer, name, TABLE_REAL, format_with_time_units);
        else if (!has_units || i + 1 < count || strcmp(name, "path") != 0)
            table_add_column(writer, name, TABLE_VARIANT, format_sqlite_real);
    }
}

static void write_row(struct table_writer *writer, sqlite3_stmt *row)
{
    table_begin_row(writer);
    for (int i = 0; i < (int)writer->column_count; i++) {
        int type = sqlite3_column_type(row, i);
        if (type == SQLITE_NULL) {
            table_put_null(writer, i);
        } else if (type == SQLITE_FLOAT || writer->columns[i].type == TABLE_REAL) {
            table_put_real(writer, i, sqlite3_column_double(row, i));
        } else if (type == SQLITE_INTEGER) {
            table_put_integer(writer, i, sqlite3_column_int64(row, i));
        } else {
            const char *text = archive_get_column_text(row, i); /* must precede sqlite3_column_bytes */
            table_put_text(writer, i, text, sqlite3_column_bytes(row, i));
        }
    }
    table_end_row(writer);
}

bool archive_write_result(struct output_buffer *output, sqlite3_stmt *statement,
                          enum archive_result_format format, struct dlog_error *error)
{
    static const struct table_format *const table_formats[] = {
        [ARCHIVE_FORMAT_TEXT] = &table_aligned_text_format,
        [ARCHIVE_FORMAT_CSV] = &table_csv_format,
        [ARCHIVE_FORMAT_JSON] = &table_json_array_format,
        [ARCHIVE_FORMAT_TEXT_WITH_UNITS] = &table_aligned_text_format};
    sqlite3 *db = sqlite3_db_handle(statement);
    struct table_writer writer;
    table_open(&writer, table_formats[format], output,
               (struct table_options){.null_text = format == ARCHIVE_FORMAT_TEXT_WITH_UNITS ? "-" : NULL},
               error);
    int step_result = sqlite3_step(statement);
    if (step_result == SQLITE_ROW || step_result == SQLITE_DONE) {
        add_columns(&writer, statement, format);
        table_write_header(&writer);
    }
    for (; step_result == SQLITE_ROW && !table_has_failed(&writer); step_result = sqlite3_step(statement))
        write_row(&writer, statement);
    bool ok = table_close(&writer);
    return (sqlite3_finalize(statement) == SQLITE_OK || archive_set_sql_error(error, db, NULL)) && ok;
}
