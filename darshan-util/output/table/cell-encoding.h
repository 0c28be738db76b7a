/* What the text formats of the table writer share: number notation, and buffer management around the
 * function that encodes one cell. */
#ifndef DARSHAN_UTIL_OUTPUT_TABLE_CELL_ENCODING_H
#define DARSHAN_UTIL_OUTPUT_TABLE_CELL_ENCODING_H

#include "darshan-util/output/table/table-writer.h"
#include "darshan-util/support/number.h"

#include <math.h>

/* Stores `cell` at `out`, with the separators that precede it. The columns from `next_column` up to that of
 * the cell are omitted. Returns the end, or NULL if out of memory. */
typedef char *table_cell_encoder(const struct table_writer *writer, char *out, size_t next_column,
                                 const struct table_cell *cell);

enum {
    /* The maximum encoded size of a list item with its comma. A byte of text takes at most 6, as in \u001B.
     */
    TABLE_MAX_BYTES_PER_ITEM = 21,
    /* A cell with a length up to this is encoded directly into the output buffer. The other half of the
     * reserved space is for separators and numbers. */
    TABLE_MAX_DIRECT_LENGTH = OUTPUT_BUFFER_RESERVE_SIZE / 2 / TABLE_MAX_BYTES_PER_ITEM,
};

/* Checks `cell`, appends it to `buffer` and advances `writer->next_column`. Leaves the padding that
 * output_buffer_copy_padded reads. A failure is recorded in `writer`. */
void table_encode_to_buffer(struct table_writer *writer, struct dlog_buffer *buffer,
                            table_cell_encoder *encode, const struct table_cell *cell);

/* Implements table_format.encode_prefix with `encode`. */
void table_encode_prefix(struct table_writer *writer, table_cell_encoder *encode,
                         const struct table_value *values, size_t count);

/* Writes the name of each column as a text cell, for a header line. */
void table_write_column_names(struct table_writer *writer);

/* Appends any number of bytes to `output`. */
void table_write_bytes(struct output_buffer *output, const char *bytes, size_t size);

/* The slow path of table_write_cells, for a cell that may exceed the space that the output buffer reserves.
 */
void table_write_large_cell(struct table_writer *writer, table_cell_encoder *encode,
                            const struct table_cell *cell);

/* Stores an id as "0x" and 16 hexadecimal digits, or in decimal. Returns the end. */
char *table_encode_id(char *out, uint64_t id, bool decimal);

/* Stores a list as [1,2,3]. Returns the end. */
char *table_encode_list(char *out, const int64_t *items, size_t count);

/* Inserts `escape` before each byte of the NUL-terminated text from `start` to `end` that is in `special`.
 * Returns the new end. */
char *table_insert_escapes(char *start, char *end, const char *special, char escape);

/* Implements table_format.write_cells. It is always inlined, so that `encode` can be inlined into the loop.
 */
__attribute__((always_inline)) static inline void table_write_cells(struct table_writer *writer,
                                                                    table_cell_encoder *encode,
                                                                    const struct table_cell *cells,
                                                                    size_t count)
{
    struct output_buffer *output = writer->output;
    size_t next_column = writer->next_column;
    for (const struct table_cell *cell = cells; cell < cells + count; next_column = cell++->column + 1) {
        if (!table_check_cell(writer, next_column, cell))
            break;
        if (cell->value.length > TABLE_MAX_DIRECT_LENGTH) {
            writer->next_column = next_column;
            table_write_large_cell(writer, encode, cell);
            continue;
        }
        char *end = encode(writer, output_buffer_reserve(output), next_column, cell);
        if (end)
            output_buffer_commit(output, end);
        else
            table_set_out_of_memory(writer);
    }
    writer->next_column = next_column;
}

static inline void table_write_prefix(struct table_writer *writer)
{
    struct output_buffer *output = writer->output;
    const struct dlog_buffer *prefix = &writer->prefix;
    if (prefix->size && prefix->size <= OUTPUT_BUFFER_RESERVE_SIZE / 2)
        output_buffer_commit(
            output, output_buffer_copy_padded(output_buffer_reserve(output), prefix->data, prefix->size));
    else
        table_write_bytes(output, prefix->data, prefix->size);
}

/* Stores a real number in the column's notation, or else with up to nine decimals (nanoseconds) and always a
 * decimal point, so that parsers infer a real column. Infinity and NaN become `non_finite_text`. */
static inline char *table_encode_real(char *out, const struct table_column *column, double value,
                                      const char *non_finite_text)
{
    char *end = column->format_real ? column->format_real(out, value) : NULL;
    if (end)
        return end;
    if (!isfinite(value))
        return stpcpy(out, non_finite_text);
    if (value == 0)
        return stpcpy(out, "0.0");
    end = dlog_put_real(out, value, 9);
    while (end[-1] == '0' && end[-2] != '.')
        end--;
    return end;
}

/* Tests whether all eight bytes are in the range '-' to '~' and none is a backslash. That excludes spaces,
 * quotes, commas, control characters and all non-ASCII bytes. */
static inline bool table_is_simple_word(uint64_t word)
{
    const uint64_t ones = 0x0101010101010101U;
    return !(((word - '-' * ones) | (word + ones) | word | ((word ^ '\\' * ones) - ones)) & 0x80 * ones);
}

/* The fast path for empty text and for text of 4 to 16 bytes, such as "write" or a host name. Copies it to
 * `out` with two overlapping moves, and returns true if no format would escape or quote it. */
static inline bool table_copy_simple_text(char *out, const char *text, size_t length)
{
    /* A text that starts with a character before 'A' could be a spreadsheet formula. */
    if (length < 4 || length > 16 || *text < 'A')
        return length == 0;
    if (length < 8) {
        uint32_t head, tail;
        memcpy(&head, text, 4);
        memcpy(&tail, text + length - 4, 4);
        memcpy(out, &head, 4);
        memcpy(out + length - 4, &tail, 4);
        return table_is_simple_word((uint64_t)head << 32 | tail);
    }
    uint64_t head, tail;
    memcpy(&head, text, 8);
    memcpy(&tail, text + length - 8, 8);
    memcpy(out, &head, 8);
    memcpy(out + length - 8, &tail, 8);
    return table_is_simple_word(head) && table_is_simple_word(tail);
}

#endif
