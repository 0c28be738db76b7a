#include "darshan-util/output/table/json-objects.h"

#include "darshan-log/base/utf8.h"
#include "darshan-util/output/table/cell-encoding.h"
#include "darshan-util/support/escape.h"

#include <jansson.h>
#include <stdlib.h>

/* Stores a string with its quotes. Returns the end, or NULL if out of memory. */
typedef char *string_encoder(char *out, const char *text, size_t length);

/* The format_data of a column: a comma, its quoted name and a colon. */
struct member_key {
    size_t size;
    char text[];
};

static char *encode_utf8_string(char *out, const char *text, size_t length)
{
    *out++ = '"';
    out = table_insert_escapes(out, dlog_escape_text(out, text, length), "\"\\", '\\');
    return stpcpy(out, "\"");
}

/* Serialises `value` into at most `capacity` bytes, and releases it. Returns NULL if `value` is NULL. */
static char *encode_with_jansson(char *out, size_t capacity, json_t *value)
{
    size_t size =
        json_dumpb(value, out, capacity, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    json_decref(value);
    return size ? out + size : NULL;
}

static char *encode_ascii_string(char *out, const char *text, size_t length)
{
    size_t capacity = 6 * length + 2;
    /* json_stringn rejects invalid UTF-8. It copies its argument, so `out` can hold the repaired text. */
    json_t *string = json_stringn(text, length)
                         ?: json_stringn(out, dlog_copy_as_valid_utf8(out, capacity, text, length, ""));
    return encode_with_jansson(out, capacity, string);
}

static bool init_member_key(struct table_column *column, string_encoder *encode_string)
{
    size_t length = strlen(column->name);
    struct member_key *key = column->format_data = calloc(1, sizeof *key + 6 * length + 64);
    char *end = key ? encode_string(stpcpy(key->text, ","), column->name, length) : NULL;
    if (end)
        key->size = stpcpy(end, ":") - key->text;
    return end != NULL;
}

__attribute__((always_inline)) static inline char *encode_member(const struct table_writer *writer, char *out,
                                                                 size_t next_column,
                                                                 const struct table_cell *cell,
                                                                 string_encoder *encode_string)
{
    const struct member_key *key = writer->columns[cell->column].format_data;
    char *separator = out;
    out = output_buffer_copy_padded(out, key->text, key->size);
    if (!next_column)
        *separator = '{';
    if (cell->type == TABLE_INTEGER)
        return dlog_put_integer(out, cell->value.integer);
    if (cell->type == TABLE_REAL)
        return table_encode_real(out, &writer->columns[cell->column], cell->value.real, "null");
    if (cell->type == TABLE_TEXT) {
        if (!table_copy_simple_text(out + 1, cell->value.text, cell->value.length))
            return encode_string(out, cell->value.text, cell->value.length);
        out[0] = out[cell->value.length + 1] = '"';
        return out + cell->value.length + 2;
    }
    if (cell->type == TABLE_UNSIGNED)
        return dlog_put_unsigned(out, cell->value.unsigned_integer);
    if (cell->type == TABLE_ID)
        return stpcpy(
            table_encode_id(stpcpy(out, "\""), cell->value.unsigned_integer, writer->options.decimal_ids),
            "\"");
    if (cell->type == TABLE_INTEGER_LIST)
        return table_encode_list(out, cell->value.items, cell->value.length);
    return stpcpy(out, "null");
}

static inline char *encode_object_end(const struct table_writer *writer)
{
    char *out = output_buffer_reserve(writer->output);
    return writer->next_column ? stpcpy(out, "}") : stpcpy(out, "{}");
}

/* JSON Lines */

static bool init_line_column(struct table_column *column)
{
    return init_member_key(column, encode_utf8_string);
}

__attribute__((always_inline)) static inline char *encode_line_cell(const struct table_writer *writer,
                                                                    char *out, size_t next_column,
                                                                    const struct table_cell *cell)
{
    return encode_member(writer, out, next_column, cell, encode_utf8_string);
}

static void encode_line_prefix(struct table_writer *writer, const struct table_value *values, size_t count)
{
    table_encode_prefix(writer, encode_line_cell, values, count);
}

static void write_line_cells(struct table_writer *writer, const struct table_cell *cells, size_t count)
{
    table_write_cells(writer, encode_line_cell, cells, count);
}

static void end_line(struct table_writer *writer)
{
    output_buffer_commit(writer->output, stpcpy(encode_object_end(writer), "\n"));
}

const struct table_format table_jsonl_format = {
    .allows_late_columns = true,
    .init_column = init_line_column,
    .encode_prefix = encode_line_prefix,
    .begin_row = table_write_prefix,
    .write_cells = write_line_cells,
    .end_row = end_line,
};

/* JSON array */

static char *format_significant_digits(char *out, double value)
{
    return encode_with_jansson(out, DLOG_NUMBER_SIZE, json_real(value));
}

static bool init_element_column(struct table_column *column)
{
    column->format_real = format_significant_digits;
    return init_member_key(column, encode_ascii_string);
}

static char *encode_element_cell(const struct table_writer *writer, char *out, size_t next_column,
                                 const struct table_cell *cell)
{
    return encode_member(writer, out, next_column, cell, encode_ascii_string);
}

static void encode_element_prefix(struct table_writer *writer, const struct table_value *values, size_t count)
{
    table_encode_prefix(writer, encode_element_cell, values, count);
}

static bool begin_array(struct table_writer *writer)
{
    output_buffer_printf(writer->output, "[");
    return true;
}

static void begin_element(struct table_writer *writer)
{
    output_buffer_printf(writer->output, writer->row_count ? ",\n" : "\n");
    table_write_prefix(writer);
}

static void write_element_cells(struct table_writer *writer, const struct table_cell *cells, size_t count)
{
    for (const struct table_cell *cell = cells; cell < cells + count; cell++) {
        if (!table_check_cell(writer, writer->next_column, cell))
            return;
        /* Column names come from the user's SQL, so a name can exceed the reserved space too. */
        const struct member_key *key = writer->columns[cell->column].format_data;
        if (key->size > TABLE_MAX_DIRECT_LENGTH)
            table_write_large_cell(writer, encode_element_cell, cell);
        else
            table_write_cells(writer, encode_element_cell, cell, 1);
    }
}

static void end_element(struct table_writer *writer)
{
    output_buffer_commit(writer->output, encode_object_end(writer));
}

static void end_array(struct table_writer *writer)
{
    output_buffer_printf(writer->output, "\n]\n");
}

const struct table_format table_json_array_format = {
    .allows_late_columns = true,
    .init_column = init_element_column,
    .write_header = begin_array,
    .encode_prefix = encode_element_prefix,
    .begin_row = begin_element,
    .write_cells = write_element_cells,
    .end_row = end_element,
    .finish = end_array,
};
