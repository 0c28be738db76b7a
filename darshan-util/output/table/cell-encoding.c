#include "darshan-util/output/table/cell-encoding.h"

/* An upper bound for the separators before a cell: one for each omitted column, or the name of the column. */
static size_t get_max_separator_size(const struct table_writer *writer, size_t column)
{
    return writer->column_count + TABLE_MAX_BYTES_PER_ITEM * strlen(writer->columns[column].name);
}

void table_encode_to_buffer(struct table_writer *writer, struct dlog_buffer *buffer,
                            table_cell_encoder *encode, const struct table_cell *cell)
{
    if (!table_check_cell(writer, writer->next_column, cell))
        return;
    size_t max_size = get_max_separator_size(writer, cell->column) +
                      TABLE_MAX_BYTES_PER_ITEM * cell->value.length + 2 * (size_t)DLOG_NUMBER_SIZE;
    char *out = dlog_buffer_extend(buffer, max_size);
    char *end = out ? encode(writer, out, writer->next_column, cell) : NULL;
    if (out)
        buffer->size = (end ?: out) - buffer->data;
    if (!end)
        table_set_out_of_memory(writer);
    writer->next_column = cell->column + 1;
}

void table_encode_prefix(struct table_writer *writer, table_cell_encoder *encode,
                         const struct table_value *values, size_t count)
{
    writer->next_column = 0;
    for (size_t column = 0; column < count; column++)
        table_encode_to_buffer(writer, &writer->prefix, encode,
                               &(struct table_cell){column, writer->columns[column].type, values[column]});
}

void table_write_column_names(struct table_writer *writer)
{
    for (size_t column = 0; column < writer->column_count; column++) {
        /* The header line has text in a column of any type. */
        struct table_column *definition = &writer->columns[column];
        enum table_type type = definition->type;
        definition->type = TABLE_TEXT;
        table_put_text(writer, column, definition->name, strlen(definition->name));
        definition->type = type;
    }
}

void table_write_bytes(struct output_buffer *output, const char *bytes, size_t size)
{
    for (size_t chunk_size; size; bytes += chunk_size, size -= chunk_size) {
        chunk_size = size < OUTPUT_BUFFER_RESERVE_SIZE ? size : OUTPUT_BUFFER_RESERVE_SIZE;
        output_buffer_commit(output, mempcpy(output_buffer_reserve(output), bytes, chunk_size));
    }
}

void table_write_large_cell(struct table_writer *writer, table_cell_encoder *encode,
                            const struct table_cell *cell)
{
    struct dlog_buffer encoded = {0};
    table_encode_to_buffer(writer, &encoded, encode, cell);
    table_write_bytes(writer->output, encoded.data, encoded.size);
    dlog_buffer_free(&encoded);
}

char *table_encode_id(char *out, uint64_t id, bool decimal)
{
    if (decimal)
        return dlog_put_unsigned(out, id);
    out = stpcpy(out, "0x");
    for (int shift = 60; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[id >> shift & 15];
    return out;
}

char *table_encode_list(char *out, const int64_t *items, size_t count)
{
    *out++ = '[';
    for (size_t i = 0; i < count; i++)
        out = dlog_put_integer(i ? stpcpy(out, ",") : out, items[i]);
    return stpcpy(out, "]");
}

char *table_insert_escapes(char *start, char *end, const char *special, char escape)
{
    size_t escape_count = 0;
    for (const char *match = start; (match = strpbrk(match, special)); match++)
        escape_count++;
    /* Moves the text backwards from its end, until the last escape is inserted. */
    for (char *source = end, *target = end + escape_count; target > source;) {
        *--target = *--source;
        if (strchr(special, *target))
            *--target = escape;
    }
    return end + escape_count;
}
