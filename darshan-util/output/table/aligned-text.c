#include "darshan-util/output/table/aligned-text.h"

#include "darshan-util/output/table/cell-encoding.h"
#include "darshan-util/support/escape.h"

#include <stdlib.h>

/* The first SAMPLE_ROW_COUNT rows are held back and determine the layout; later rows are streamed. A cell
 * wider than MAX_COLUMN_WIDTH does not widen its column. */
enum { SAMPLE_ROW_COUNT = 1000, MAX_COLUMN_WIDTH = 120 };

/* The format_data of the writer. */
struct layout {
    struct dlog_buffer pending_cells; /* NUL-terminated strings, one for every column of each pending row */
    struct column_layout {
        size_t width;
        bool right_aligned;
    } columns[];
};

static size_t count_code_points(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

static char *encode_value(const struct table_writer *writer, char *out, const struct table_cell *cell)
{
    switch (cell->type) {
    case TABLE_INTEGER:
        return dlog_put_integer(out, cell->value.integer);
    case TABLE_UNSIGNED:
        return dlog_put_unsigned(out, cell->value.unsigned_integer);
    case TABLE_ID:
        return table_encode_id(out, cell->value.unsigned_integer, writer->options.decimal_ids);
    case TABLE_REAL:
        return table_encode_real(out, &writer->columns[cell->column], cell->value.real, "");
    case TABLE_TEXT:
        return dlog_escape_text(out, cell->value.text, cell->value.length);
    case TABLE_INTEGER_LIST:
        return table_encode_list(out, cell->value.items, cell->value.length);
    default:
        return stpcpy(out, writer->options.null_text ?: "");
    }
}

/* Omitted columns before the cell become empty strings. */
static char *encode_cell(const struct table_writer *writer, char *out, size_t next_column,
                         const struct table_cell *cell)
{
    struct layout *layout = writer->format_data;
    size_t omitted_count = cell->column - next_column;
    if (writer->row_count < SAMPLE_ROW_COUNT && cell->type & (TABLE_INTEGER | TABLE_UNSIGNED | TABLE_REAL))
        layout->columns[cell->column].right_aligned = true;
    out = encode_value(writer, (char *)memset(out, 0, omitted_count) + omitted_count, cell);
    *out = '\0';
    return out + 1;
}

static void measure_pending_rows(struct table_writer *writer)
{
    struct layout *layout = writer->format_data;
    const char *cell = layout->pending_cells.data, *end = cell + layout->pending_cells.size;
    for (size_t i = 0; cell < end; i++, cell += strlen(cell) + 1) {
        struct column_layout *column = &layout->columns[i % writer->column_count];
        size_t width = count_code_points(cell);
        if (width > column->width && width <= MAX_COLUMN_WIDTH)
            column->width = width;
    }
}

static void write_spaces(struct output_buffer *output, size_t count)
{
    output_buffer_commit(output, (char *)memset(output_buffer_reserve(output), ' ', count) + count);
}

static void write_pending_rows(struct table_writer *writer)
{
    struct layout *layout = writer->format_data;
    const char *cell = layout->pending_cells.data, *end = cell + layout->pending_cells.size;
    for (size_t i = 0; !writer->failed && cell < end; i++, cell += strlen(cell) + 1) {
        const struct column_layout *column = &layout->columns[i % writer->column_count];
        size_t width = count_code_points(cell), padding = column->width > width ? column->width - width : 0;
        write_spaces(writer->output, column->right_aligned ? padding : 0);
        table_write_bytes(writer->output, cell, strlen(cell));
        if ((i + 1) % writer->column_count)
            write_spaces(writer->output, (column->right_aligned ? 0 : padding) + 2);
        else
            table_write_bytes(writer->output, "\n", 1);
    }
    layout->pending_cells.size = 0;
}

static void encode_prefix(struct table_writer *writer, const struct table_value *values, size_t count)
{
    table_encode_prefix(writer, encode_cell, values, count);
}

static void begin_row(struct table_writer *writer)
{
    struct layout *layout = writer->format_data;
    if (writer->prefix.size &&
        !dlog_buffer_append(&layout->pending_cells, writer->prefix.data, writer->prefix.size))
        table_set_out_of_memory(writer);
}

static void write_cells(struct table_writer *writer, const struct table_cell *cells, size_t count)
{
    struct layout *layout = writer->format_data;
    for (size_t i = 0; i < count; i++)
        table_encode_to_buffer(writer, &layout->pending_cells, encode_cell, &cells[i]);
}

static void end_row(struct table_writer *writer)
{
    if (writer->next_column < writer->column_count)
        table_put_null(writer, writer->column_count - 1);
    if (writer->row_count + 1 == SAMPLE_ROW_COUNT)
        measure_pending_rows(writer);
    if (writer->row_count + 1 >= SAMPLE_ROW_COUNT)
        write_pending_rows(writer);
}

static bool write_header(struct table_writer *writer)
{
    writer->format_data =
        calloc(1, sizeof(struct layout) + writer->column_count * sizeof(struct column_layout));
    if (!writer->format_data)
        return false;
    table_write_column_names(writer);
    return true;
}

static void finish_table(struct table_writer *writer)
{
    struct layout *layout = writer->format_data;
    measure_pending_rows(writer);
    write_pending_rows(writer);
    dlog_buffer_free(&layout->pending_cells);
    free(layout);
}

const struct table_format table_aligned_text_format = {
    .write_header = write_header,
    .encode_prefix = encode_prefix,
    .begin_row = begin_row,
    .write_cells = write_cells,
    .end_row = end_row,
    .finish = finish_table,
};
