#include "darshan-log/trace/rows.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/trace/block.h"

enum { ROWS_SIZE = DLOG_BLOCK_ROWS * sizeof(struct dlog_row) };

/* `previous_end` keeps the current layer's end time in a register. Reloading it from `layer_ends` would make
 * each row wait for the previous row's store. */
static inline void convert_times(struct dlog_row *rows, size_t count, bool to_idle_times)
{
    uint64_t layer_ends[DLOG_LAYER_SLOTS] = {0}, previous_end = 0;
    unsigned layer = 0;
    for (struct dlog_row *row = rows; row < rows + count; row++) {
        uint64_t first_time = row->start, second_time = row->end;
        if (dlog_get_event_layer(row->kind) != layer) {
            layer_ends[layer] = previous_end;
            previous_end = layer_ends[layer = dlog_get_event_layer(row->kind)];
        }
        row->start = (int64_t)(to_idle_times ? first_time - previous_end : previous_end + first_time);
        previous_end = to_idle_times ? second_time : previous_end + first_time + second_time;
        row->end = (int64_t)(to_idle_times ? second_time - first_time : previous_end);
    }
}

void dlog_convert_rows_to_idle_times(struct dlog_row *rows, size_t count)
{
    convert_times(rows, count, true);
}

void dlog_convert_rows_to_timestamps(struct dlog_row *rows, size_t count)
{
    convert_times(rows, count, false);
}

/* `memory` holds the rows of one block, followed by a struct dlog_coder. The first call allocates it. */
static struct dlog_row *get_row_buffer(struct dlog_buffer *memory)
{
    return memory->size ? (void *)memory->data : dlog_buffer_extend(memory, ROWS_SIZE + dlog_coder_size);
}

static struct dlog_coder *get_coder(const struct dlog_buffer *memory)
{
    return (struct dlog_coder *)(memory->data + ROWS_SIZE);
}

void dlog_end_block(struct dlog_row_writer *writer)
{
    char *output = writer->count ? dlog_buffer_extend(&writer->output, DLOG_BLOCK_SIZE) : NULL;
    if (output)
        writer->output.size -=
            DLOG_BLOCK_SIZE - dlog_encode_block(get_coder(&writer->memory), writer->thread,
                                                get_row_buffer(&writer->memory), writer->count, output);
    writer->count = 0;
}

void dlog_write_row(struct dlog_row_writer *writer, uint32_t thread, const struct dlog_row *row)
{
    if (writer->count == DLOG_BLOCK_ROWS || writer->thread != thread)
        dlog_end_block(writer);
    struct dlog_row *rows = get_row_buffer(&writer->memory);
    writer->thread = thread;
    if (rows)
        rows[writer->count++] = *row;
    else
        writer->output.failed = true;
}

void dlog_write_file_table(struct dlog_row_writer *writer, const struct dlog_buffer *files)
{
    enum { MAX_ITEM_SIZE = DLOG_BLOCK_ROWS * sizeof(struct dlog_pattern_file) };
    dlog_end_block(writer);
    writer->output.failed |= files->failed;
    for (size_t offset = 0; offset < files->size; offset += MAX_ITEM_SIZE) {
        struct dlog_item item = {MIN(files->size - offset, (size_t)MAX_ITEM_SIZE), DLOG_FILES_ITEM};
        dlog_buffer_append(&writer->output, &item, sizeof item);
        dlog_buffer_append(&writer->output, files->data + offset, item.size);
    }
}

void dlog_row_writer_free(struct dlog_row_writer *writer)
{
    dlog_buffer_free(&writer->output);
    dlog_buffer_free(&writer->memory);
}

bool dlog_read_block(struct dlog_row_reader *reader, int64_t thread)
{
    struct dlog_item *item = &reader->block;
    for (const char *content; !reader->failed && dlog_read_next_item(&reader->remaining, item, &content);) {
        if (item->type != DLOG_BLOCK_ITEM || (thread != DLOG_ANY_THREAD && item->thread != thread))
            continue;
        reader->failed = !(reader->rows = get_row_buffer(&reader->memory)) ||
                         !dlog_decode_block(get_coder(&reader->memory), item, content, reader->rows);
        if (!reader->failed)
            return true;
    }
    if (!reader->failed && reader->remaining.size)
        *reader = (struct dlog_row_reader){.memory = reader->memory, .rows = reader->rows, .failed = true};
    item->count = 0;
    return false;
}

void dlog_read_file_table(struct dlog_bytes items, struct dlog_buffer *files)
{
    struct dlog_item item;
    files->size = 0;
    for (const char *content; dlog_read_next_item(&items, &item, &content);)
        if (item.type == DLOG_FILES_ITEM)
            dlog_buffer_append(files, content, item.size - item.size % sizeof(struct dlog_pattern_file));
}
