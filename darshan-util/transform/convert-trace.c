#include "darshan-util/transform/convert-trace.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/wrapping-add.h"
#include "darshan-log/trace/ranks.h"
#include "darshan-log/trace/rows.h"
#include "darshan-util/events/expand-dxt.h"
#include "darshan-util/events/pattern-interpreter.h"
#include "darshan-util/events/pattern-limits.h"

#include <errno.h>

struct trace_converter {
    struct dlog_writer *writer;
    const struct dlog_anonymizer *anonymizer;
    enum dlog_region region;
    struct dlog_trace_cursor cursor;
    struct dlog_row_reader row_reader;
    struct dlog_row_writer row_writer;
    struct dlog_buffer items, files;
};

/* Encodes the rows of `items` again, with anonymized file ids. With `single_rank`, the rank strides are
 * applied for the rank `rank_offset` after the pattern's first, and are then omitted. */
static void convert_rows(struct trace_converter *converter, struct dlog_bytes items, bool single_rank,
                         uint64_t rank_offset)
{
    struct dlog_row_reader *reader = &converter->row_reader;
    struct dlog_row rank_stride = {0};
    uint64_t cached_id = 0, cached_pseudonym = 0;
    for (reader->remaining = items; dlog_read_block(reader, DLOG_ANY_THREAD);
         dlog_end_block(&converter->row_writer)) {
        for (struct dlog_row *row = reader->rows; row < reader->rows + reader->block.count; row++) {
            if (single_rank && row->kind == DLOG_RANK_STRIDE) {
                rank_stride = *row;
                continue;
            }
            /* In a pattern, `file` is an index into the file list, and stays unchanged. */
            if (converter->region == DLOG_EXACT) {
                if (row->file != cached_id)
                    cached_pseudonym = dlog_anonymize_id(converter->anonymizer, cached_id = row->file);
                row->file = cached_pseudonym;
            }
            row->offset = dlog_add_with_wraparound(row->offset, rank_offset * rank_stride.offset);
            row->size = dlog_add_with_wraparound(row->size, rank_offset * rank_stride.size);
            rank_stride.offset = rank_stride.size = 0;
            dlog_write_row(&converter->row_writer, reader->block.thread, row);
        }
    }
    if (reader->failed)
        dlog_report_block_error(&converter->cursor, reader);
}

/* Sets `files` to the anonymized file list of `rank`. Returns whether any file name contains the rank number.
 */
static bool anonymize_file_list(struct trace_converter *converter, struct dlog_bytes items, int64_t rank)
{
    bool has_per_rank_files = false;
    dlog_read_file_table(items, &converter->files);
    struct dlog_pattern_file *file = (void *)converter->files.data;
    for (size_t remaining = converter->files.size / sizeof *file; remaining--; file++) {
        char name[DLOG_NAME_MAX + 1];
        const char *first_name = dlog_reader_name(converter->anonymizer->log, file->id) ?: "";
        uint64_t id = file->digit_count
                          ? dlog_hash_bytes(name, dlog_format_name_for_rank(name, first_name, file, rank))
                          : file->id;
        has_per_rank_files |= file->digit_count != 0;
        *file = (struct dlog_pattern_file){dlog_anonymize_id(converter->anonymizer, id)};
    }
    return has_per_rank_files;
}

/* A pseudonym contains no rank number, so a pattern with per-rank files is written once for each rank. */
static void write_anonymized_process(struct trace_converter *converter, struct dlog_bytes items)
{
    const struct dlog_trace_header *original = &converter->cursor.process;
    struct dlog_buffer *output = &converter->row_writer.output;
    struct dlog_writer *writer = converter->writer;
    for (struct dlog_trace_header process = *original;
         process.rank < original->rank + original->rank_count && !converter->cursor.ended;
         process.rank += process.rank_count) {
        bool single_rank = anonymize_file_list(converter, items, process.rank);
        output->size = 0;
        convert_rows(converter, items, single_rank, process.rank - original->rank);
        dlog_write_file_table(&converter->row_writer, &converter->files);
        if (output->failed) {
            writer->error = writer->error ?: ENOMEM;
            return;
        }
        process.rank_count = single_rank ? 1 : process.rank_count;
        process.size = output->size;
        dlog_writer_put(writer, &process, sizeof process);
        dlog_writer_put(writer, output->data, output->size);
    }
}

void dlog_convert_trace_section(struct dlog_writer *writer, const struct dlog_anonymizer *anonymizer,
                                enum dlog_region region)
{
    struct trace_converter converter = {writer, anonymizer, region};
    struct dlog_trace_cursor *cursor = &converter.cursor;
    if (region == DLOG_PATTERN && anonymizer->options.names &&
        !dlog_check_pattern_limits(anonymizer->log, (struct dlog_rank_selection){DLOG_EVERY_RANK},
                                   DLOG_COPY_PATTERN))
        return;
    for (dlog_trace_cursor_begin(cursor, anonymizer->log, region); dlog_trace_cursor_next_process(cursor);
         converter.items.size = 0) {
        if (anonymizer->options.names) {
            write_anonymized_process(&converter, dlog_trace_cursor_read_all_items(cursor, &converter.items));
            continue;
        }
        dlog_writer_put(writer, &cursor->process, sizeof cursor->process);
        for (struct dlog_bytes item; (item = dlog_trace_cursor_read_item(cursor)).size;)
            dlog_writer_put(writer, item.data, item.size);
    }
    dlog_stream_free(&cursor->stream);
    dlog_row_writer_free(&converter.row_writer);
    dlog_buffer_free(&converter.row_reader.memory);
    dlog_buffer_free(&converter.items);
    dlog_buffer_free(&converter.files);
}

static void write_dxt_record(void *context, struct dlog_trace_record *record)
{
    const struct trace_converter *converter = context;
    dlog_anonymize_record(converter->anonymizer, converter->region, (dlog_word *)record, sizeof *record);
    dlog_writer_put(converter->writer, record, sizeof *record);
}

static void write_dxt_segments(void *context, enum dlog_direction direction,
                               const struct dlog_segment *segments, size_t count)
{
    (void)direction;
    dlog_writer_put(((const struct trace_converter *)context)->writer, segments, count * sizeof *segments);
}

void dlog_convert_trace_to_dxt(struct dlog_writer *writer, const struct dlog_anonymizer *anonymizer,
                               enum dlog_region region, const uint64_t *only_file)
{
    struct trace_converter converter = {writer, anonymizer, region};
    dlog_expand_to_dxt(
        anonymizer->log, region,
        &(struct dlog_dxt_visitor){write_dxt_record, write_dxt_segments, &converter, only_file});
}
