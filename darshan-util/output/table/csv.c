#include "darshan-util/output/table/csv.h"

#include "darshan-util/output/table/cell-encoding.h"
#include "darshan-util/support/escape.h"

static char *encode_text(char *out, const char *text, size_t length)
{
    char *end = dlog_escape_text(out, text, length);
    char first = out[*out == ' ' ? strspn(out, " ") : 0];
    bool is_formula = first == '=' || first == '+' || first == '-' || first == '@';
    if (!is_formula && !strpbrk(out, "\","))
        return end;
    size_t opening_size = is_formula ? 2 : 1;
    end = table_insert_escapes(out, end, "\"", '"');
    memmove(out + opening_size, out, end - out);
    memcpy(out, "\"'", opening_size);
    return stpcpy(end + opening_size, "\"");
}

/* Stores the commas between the cell before `next_column`, if any, and `column`. */
static inline char *encode_commas(char *out, size_t next_column, size_t column)
{
    *out = ',';
    if (column == next_column)
        return out + (column > 0);
    size_t count = column - next_column + (next_column > 0);
    return (char *)memset(out, ',', count) + count;
}

__attribute__((always_inline)) static inline char *
encode_cell(const struct table_writer *writer, char *out, size_t next_column, const struct table_cell *cell)
{
    out = encode_commas(out, next_column, cell->column);
    if (cell->type == TABLE_INTEGER)
        return dlog_put_integer(out, cell->value.integer);
    if (cell->type == TABLE_REAL)
        return table_encode_real(out, &writer->columns[cell->column], cell->value.real, "");
    if (cell->type == TABLE_TEXT)
        return table_copy_simple_text(out, cell->value.text, cell->value.length)
                   ? out + cell->value.length
                   : encode_text(out, cell->value.text, cell->value.length);
    if (cell->type == TABLE_UNSIGNED)
        return dlog_put_unsigned(out, cell->value.unsigned_integer);
    if (cell->type == TABLE_ID)
        return table_encode_id(out, cell->value.unsigned_integer, writer->options.decimal_ids);
    if (cell->type == TABLE_INTEGER_LIST)
        return stpcpy(table_encode_list(stpcpy(out, "\""), cell->value.items, cell->value.length), "\"");
    return out;
}

static void write_cells(struct table_writer *writer, const struct table_cell *cells, size_t count)
{
    table_write_cells(writer, encode_cell, cells, count);
}

static void encode_prefix(struct table_writer *writer, const struct table_value *values, size_t count)
{
    table_encode_prefix(writer, encode_cell, values, count);
}

static void end_row(struct table_writer *writer)
{
    char *out = output_buffer_reserve(writer->output);
    if (writer->next_column < writer->column_count)
        out = encode_commas(out, writer->next_column, writer->column_count - 1);
    *out = '\n';
    output_buffer_commit(writer->output, out + 1);
}

static bool write_header(struct table_writer *writer)
{
    table_write_column_names(writer);
    end_row(writer);
    return true;
}

const struct table_format table_csv_format = {
    .write_header = write_header,
    .encode_prefix = encode_prefix,
    .begin_row = table_write_prefix,
    .write_cells = write_cells,
    .end_row = end_row,
};
