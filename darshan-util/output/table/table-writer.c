#include "darshan-util/output/table/table-writer.h"

#include "darshan-util/support/array.h"

void table_open(struct table_writer *writer, const struct table_format *format, struct output_buffer *output,
                struct table_options options, struct dlog_error *error)
{
    *writer = (struct table_writer){.format = format, .output = output, .options = options, .error = error};
}

bool table_close(struct table_writer *writer)
{
    if (writer->header_written && writer->format->finish)
        writer->format->finish(writer);
    for (size_t i = 0; i < writer->column_count; i++) {
        free(writer->columns[i].name);
        free(writer->columns[i].format_data);
    }
    free(writer->columns);
    dlog_buffer_free(&writer->prefix);
    return !writer->failed;
}

/* Marks the writer as failed. Returns true for the first failure, whose message is the one to keep. */
static bool record_failure(struct table_writer *writer)
{
    bool is_first = !writer->failed;
    writer->failed = true;
    return is_first;
}

void table_set_out_of_memory(struct table_writer *writer)
{
    if (record_failure(writer))
        dlog_set_out_of_memory(writer->error, "the output table");
}

void table_reject_cell(struct table_writer *writer, size_t next_column, const struct table_cell *cell)
{
    size_t column = cell->column;
    if (!record_failure(writer))
        return;
    if (column < next_column || column >= writer->column_count)
        dlog_set_error(writer->error, "row %zu: column index is %zu, expected at least %zu and less than %zu",
                       writer->row_count + 1, column, next_column, writer->column_count);
    else
        dlog_set_error(writer->error, "row %zu: cell of column %s has type %#x, expected %#x",
                       writer->row_count + 1, writer->columns[column].name, cell->type,
                       writer->columns[column].type);
}

size_t table_add_column(struct table_writer *writer, const char *name, enum table_type type,
                        table_real_formatter *format_real)
{
    if (writer->header_written && !writer->format->allows_late_columns) {
        if (record_failure(writer))
            dlog_set_error(writer->error, "row %zu: column %s is not among the %zu columns of the header",
                           writer->row_count + 1, name, writer->column_count);
        return TABLE_NO_COLUMN;
    }
    struct table_column column = {.name = strdup(name), .type = type, .format_real = format_real};
    if (column.name && (!writer->format->init_column || writer->format->init_column(&column)) &&
        DLOG_ARRAY_APPEND(writer->columns, writer->column_count, column))
        return writer->column_count - 1;
    free(column.name);
    free(column.format_data);
    table_set_out_of_memory(writer);
    return TABLE_NO_COLUMN;
}

size_t table_find_column(const struct table_writer *writer, const char *name, size_t first)
{
    for (size_t column = first; column < writer->column_count; column++)
        if (!strcmp(writer->columns[column].name, name))
            return column;
    return TABLE_NO_COLUMN;
}

bool table_write_header(struct table_writer *writer)
{
    if (writer->failed)
        return false;
    writer->header_written = !writer->format->write_header || writer->format->write_header(writer);
    if (!writer->header_written)
        table_set_out_of_memory(writer);
    return !writer->failed;
}

void table_set_row_prefix(struct table_writer *writer, const struct table_value *values, size_t count)
{
    writer->prefix.size = 0;
    writer->prefix_column_count = count;
    writer->format->encode_prefix(writer, values, count);
}
