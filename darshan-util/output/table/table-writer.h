/* The table writer: rows of typed columns, in a format that the caller selects.
 *
 *     table_open(&writer, &table_csv_format, output, (struct table_options){0}, error);
 *     size_t bytes = table_add_column(&writer, "bytes", TABLE_INTEGER, NULL);
 *     table_write_header(&writer);
 *     table_begin_row(&writer);
 *     table_put_integer(&writer, bytes, 4096);
 *     table_end_row(&writer);
 *     if (!table_close(&writer)) ...
 *
 * A row may omit columns, but its cells must be in ascending column order. The first failure sets `failed`
 * and the error message, and later calls remain safe, so callers can check once at the end. Write errors are
 * stored in the output buffer. To add a format, define a `struct table_format`. */
#ifndef DARSHAN_UTIL_OUTPUT_TABLE_TABLE_WRITER_H
#define DARSHAN_UTIL_OUTPUT_TABLE_TABLE_WRITER_H

#include "darshan-log/base/buffer.h"
#include "darshan-util/support/error.h"
#include "darshan-util/support/output-buffer.h"

#include <stdint.h>

#define TABLE_NO_COLUMN SIZE_MAX

enum table_type {
    TABLE_NULL = 1 << 0, /* valid for a cell of any column */
    TABLE_INTEGER = 1 << 1,
    TABLE_UNSIGNED = 1 << 2,
    TABLE_ID = 1 << 3, /* a 64-bit hash; JSON quotes it, so that parsers do not round it to a double */
    TABLE_REAL = 1 << 4,
    TABLE_TEXT = 1 << 5, /* untrusted bytes, which each format escapes */
    TABLE_INTEGER_LIST = 1 << 6,
    /* A column whose cells can differ in type, as in an SQLite result. */
    TABLE_VARIANT = TABLE_INTEGER | TABLE_REAL | TABLE_TEXT,
};

struct table_value {
    union {
        int64_t integer;
        uint64_t unsigned_integer; /* TABLE_UNSIGNED and TABLE_ID */
        double real;
        const char *text;
        const int64_t *items;
    };
    size_t length; /* bytes of `text`, or number of `items` */
};

/* Stores `value` as text of less than DLOG_NUMBER_SIZE bytes at `out`, and returns its end. Returns NULL to
 * select the default notation of the format. */
typedef char *table_real_formatter(char *out, double value);

struct table_column {
    char *name;
    enum table_type type;
    table_real_formatter *format_real; /* may be NULL */
    void *format_data;                 /* owned by the format, and released with free() */
};

struct table_cell {
    size_t column;
    enum table_type type;
    struct table_value value;
};

struct table_options {
    bool decimal_ids;      /* print TABLE_ID in decimal instead of hexadecimal */
    const char *null_text; /* how aligned text shows a null cell; NULL for an empty cell */
};

struct table_writer;

/* A back end. Functions that return false have run out of memory. Those marked optional may be NULL. */
struct table_format {
    bool allows_late_columns;                          /* columns may be added after table_write_header */
    bool (*init_column)(struct table_column *column);  /* optional */
    bool (*write_header)(struct table_writer *writer); /* optional */
    /* Stores the cells of the first `count` columns in `writer->prefix`, in any encoding. */
    void (*encode_prefix)(struct table_writer *writer, const struct table_value *values, size_t count);
    void (*begin_row)(struct table_writer *writer);
    /* Appends cells to the current row. Checks each with table_check_cell, and advances
     * `writer->next_column`. */
    void (*write_cells)(struct table_writer *writer, const struct table_cell *cells, size_t count);
    void (*end_row)(struct table_writer *writer);
    /* Optional. Called if write_header has succeeded; also frees `writer->format_data`. */
    void (*finish)(struct table_writer *writer);
};

struct table_writer {
    const struct table_format *format;
    struct output_buffer *output;
    struct table_options options;
    struct table_column *columns;
    size_t column_count;
    size_t next_column; /* the lowest column that the current row can still have */
    size_t row_count;   /* completed rows */
    size_t prefix_column_count;
    struct dlog_buffer prefix;
    void *format_data;
    bool header_written, failed;
    struct dlog_error *error;
};

void table_open(struct table_writer *writer, const struct table_format *format, struct output_buffer *output,
                struct table_options options, struct dlog_error *error);

/* Ends the table and frees the writer, but does not flush the output buffer. Returns false if any call has
 * failed. */
bool table_close(struct table_writer *writer);

/* Copies `name`. Returns the index of the new column, or TABLE_NO_COLUMN on failure. */
size_t table_add_column(struct table_writer *writer, const char *name, enum table_type type,
                        table_real_formatter *format_real);

/* Returns the first column from index `first` on that is called `name`, or TABLE_NO_COLUMN. */
size_t table_find_column(const struct table_writer *writer, const char *name, size_t first);

/* Must be called once, before the first row. Returns false if any call has failed; no row may follow then. */
bool table_write_header(struct table_writer *writer);

/* Sets the cells of the first `count` columns for all following rows, so that they are encoded only once.
 * None of those columns may be TABLE_VARIANT. Call it between rows. */
void table_set_row_prefix(struct table_writer *writer, const struct table_value *values, size_t count);

/* For formats: records an allocation failure. */
void table_set_out_of_memory(struct table_writer *writer);

/* The slow path of table_check_cell: records why the cell is invalid. */
void table_reject_cell(struct table_writer *writer, size_t next_column, const struct table_cell *cell);

/* For formats: returns whether `cell` has the type of its column, and may follow the columns before
 * `next_column`. */
static inline bool table_check_cell(struct table_writer *writer, size_t next_column,
                                    const struct table_cell *cell)
{
    if (cell->column >= next_column && cell->column < writer->column_count &&
        (writer->columns[cell->column].type | TABLE_NULL) & cell->type)
        return true;
    table_reject_cell(writer, next_column, cell);
    return false;
}

/* Tests whether writing more rows is pointless, because the writer or its output has failed. */
static inline bool table_has_failed(const struct table_writer *writer)
{
    return writer->failed || writer->output->error;
}

static inline void table_begin_row(struct table_writer *writer)
{
    writer->next_column = writer->prefix_column_count;
    writer->format->begin_row(writer);
}

static inline void table_end_row(struct table_writer *writer)
{
    writer->format->end_row(writer);
    writer->row_count++;
}

/* Appends cells to the current row. One call for many cells is faster than one for each. */
static inline void table_put_cells(struct table_writer *writer, const struct table_cell *cells, size_t count)
{
    writer->format->write_cells(writer, cells, count);
}

static inline void table_put_cell(struct table_writer *writer, size_t column, enum table_type type,
                                  struct table_value value)
{
    table_put_cells(writer, &(struct table_cell){column, type, value}, 1);
}

static inline void table_put_null(struct table_writer *writer, size_t column)
{
    table_put_cell(writer, column, TABLE_NULL, (struct table_value){.length = 0});
}

static inline void table_put_integer(struct table_writer *writer, size_t column, int64_t value)
{
    table_put_cell(writer, column, TABLE_INTEGER, (struct table_value){.integer = value});
}

static inline void table_put_real(struct table_writer *writer, size_t column, double value)
{
    table_put_cell(writer, column, TABLE_REAL, (struct table_value){.real = value});
}

static inline void table_put_text(struct table_writer *writer, size_t column, const char *text, size_t length)
{
    table_put_cell(writer, column, TABLE_TEXT, (struct table_value){.text = text, .length = length});
}

#endif
