#include "darshan-log/trace/ranks.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The values of any two ranks fit a linear function. Two ranks that need more than MAX_RANK_STRIDES distinct
 * strides are taken to be unrelated. */
enum { MAX_MERGED_ROWS = 1 << 17, MAX_RANK_STRIDES = 16 };

struct merged_row {
    struct dlog_row row; /* the row of the group's first rank */
    uint32_t thread;
    uint64_t rank_strides[2];
    /* Sums over all ranks, whose loops can have different iteration counts. */
    double call_count, total_idle_time, total_duration;
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

bool dlog_find_rank_digits(const char *name, size_t end, int64_t rank, struct dlog_pattern_file *file)
{
    enum { MAX_DIGITS = 16 };
    for (size_t start = end; end; end = start - (start == end)) {
        int64_t number = 0;
        for (start = end; start && is_digit(name[start - 1]);)
            start--;
        for (size_t i = start; i < end && end - start <= MAX_DIGITS; i++)
            number = 10 * number + (name[i] - '0');
        if (start < end && end - start <= MAX_DIGITS && number == rank) {
            file->digits_offset = start;
            file->digit_count = end - start;
            return true;
        }
    }
    return false;
}

size_t dlog_format_name_for_rank(char output[DLOG_NAME_MAX + 1], const char *name,
                                 const struct dlog_pattern_file *file, int64_t rank)
{
    if ((uint64_t)file->digits_offset + file->digit_count > strlen(name))
        return 0;
    int length = snprintf(output, DLOG_NAME_MAX + 1, "%.*s%0*" PRId64 "%s", (int)file->digits_offset, name,
                          (int)file->digit_count, rank, name + file->digits_offset + file->digit_count);
    return length > 0 && length <= DLOG_NAME_MAX ? length : 0;
}

static struct dlog_bytes get_items(const struct dlog_buffer *process)
{
    return (struct dlog_bytes){process->data + sizeof(struct dlog_trace_header),
                               process->size - sizeof(struct dlog_trace_header)};
}

/* Returns the DLOG_NAME_ITEM items, which come last and are ordered by file index. */
static struct dlog_bytes get_name_items(const struct dlog_buffer *process)
{
    struct dlog_bytes remaining = get_items(process), names = remaining;
    struct dlog_item item;
    for (const char *content;
         dlog_read_next_item(&remaining, &item, &content) && item.type != DLOG_NAME_ITEM;)
        names = remaining;
    return names;
}

static const char *seek_name(struct dlog_bytes *names, uint64_t file)
{
    struct dlog_item item;
    for (const char *content; dlog_read_next_item(names, &item, &content);)
        if (!memcmp(content, &file, sizeof file))
            return content + sizeof file;
    return NULL;
}

/* Returns whether substituting the first rank of `header` into `name` gives the file `incoming`, with the
 * digits at the same offset. */
static bool matches_rank_naming(const char *name, const struct dlog_pattern_file *file,
                                struct dlog_trace_header header, struct dlog_pattern_file incoming)
{
    char substituted[DLOG_NAME_MAX + 1];
    return (header.rank_count == 1 ||
            (incoming.digit_count && incoming.digits_offset == file->digits_offset)) &&
           dlog_hash_bytes(substituted, dlog_format_name_for_rank(substituted, name, file, header.rank)) ==
               incoming.id;
}

/* Returns whether the incoming file table continues the group's. Overwrites `incoming_files` with the merged
 * table, also on failure. */
static bool try_merge_files(struct dlog_rank_merger *merger, struct dlog_trace_header header)
{
    struct dlog_bytes names = get_name_items(&merger->first_process);
    const struct dlog_pattern_file *current = (const void *)merger->files.data;
    struct dlog_pattern_file *merged = (void *)merger->incoming_files.data;
    for (size_t i = 0; i < merger->files.size / sizeof *current; i++) {
        const struct dlog_pattern_file incoming = merged[i];
        merged[i] = current[i];
        if (!current[i].digit_count && !incoming.digit_count && current[i].id == incoming.id)
            continue;
        const char *name = seek_name(&names, i);
        if (!name)
            return false;
        bool matches = current[i].digit_count && matches_rank_naming(name, &current[i], header, incoming);
        for (size_t end = merger->group.rank_count == 1 ? strlen(name) : 0;
             !matches && dlog_find_rank_digits(name, end, merger->group.rank, &merged[i]);
             end = merged[i].digits_offset)
            matches = matches_rank_naming(name, &merged[i], header, incoming);
        if (!matches)
            return false;
    }
    return true;
}

static bool record_rank_stride(uint64_t distinct_strides[MAX_RANK_STRIDES], uint64_t stride)
{
    int i = 0;
    while (i < MAX_RANK_STRIDES && distinct_strides[i] && distinct_strides[i] != stride)
        i++;
    if (i < MAX_RANK_STRIDES && stride)
        distinct_strides[i] = stride;
    return i < MAX_RANK_STRIDES || !stride;
}

/* Returns whether the incoming rows continue the group's. Overwrites `incoming_rows` with the merged rows,
 * also on failure. */
static bool try_merge_rows(struct dlog_rank_merger *merger, struct dlog_trace_header header)
{
    const struct merged_row *current = (const void *)merger->rows.data;
    struct merged_row *merged = (void *)merger->incoming_rows.data;
    uint64_t rank_strides[MAX_RANK_STRIDES] = {0}, rank_count = merger->group.rank_count;
    for (size_t remaining_count = merger->rows.size / sizeof *current; remaining_count--;
         current++, merged++) {
        const struct merged_row incoming = *merged;
        const struct dlog_row *group_row = &current->row, incoming_row = incoming.row;
        if (group_row->kind != incoming_row.kind || group_row->error != incoming_row.error ||
            group_row->file != incoming_row.file || current->thread != incoming.thread)
            return false;
        *merged = *current;
        merged->call_count += incoming.call_count;
        merged->total_idle_time += incoming.total_idle_time;
        merged->total_duration += incoming.total_duration;
        if (group_row->kind == DLOG_DURATION_RANGE) {
            merged->row.offset = MIN(incoming_row.offset, group_row->offset);
            merged->row.size = MAX(incoming_row.size, group_row->size);
            continue;
        }
        const uint64_t differences[2] = {(uint64_t)incoming_row.offset - group_row->offset,
                                         (uint64_t)incoming_row.size - group_row->size};
        for (int i = 0; i < 2; i++)
            if ((rank_count == 1 &&
                 !record_rank_stride(rank_strides, merged->rank_strides[i] = differences[i])) ||
                differences[i] != rank_count * merged->rank_strides[i] ||
                (header.rank_count > 1 && incoming.rank_strides[i] != merged->rank_strides[i]))
                return false;
    }
    return true;
}

/* Decodes the incoming process. Returns false on failure, or if it has more than about MAX_MERGED_ROWS rows,
 * which a job with regular I/O does not. */
static bool unpack_process(struct dlog_rank_merger *merger)
{
    struct dlog_row_reader *reader = &merger->reader;
    reader->remaining = get_items(&merger->incoming);
    merger->incoming_rows.size = 0;
    dlog_read_file_table(reader->remaining, &merger->incoming_files);
    double calls_by_depth[DLOG_MAX_LOOP_DEPTH + 1] = {1}, *call_count = calls_by_depth;
    while (merger->incoming_rows.size < MAX_MERGED_ROWS * sizeof(struct merged_row) &&
           dlog_read_block(reader, DLOG_ANY_THREAD)) {
        for (const struct dlog_row *row = reader->rows; row < reader->rows + reader->block.count; row++) {
            struct merged_row decoded = {*row,
                                         reader->block.thread,
                                         {0},
                                         *call_count,
                                         (double)row->idle_time * *call_count,
                                         (double)row->duration * *call_count};
            dlog_buffer_append(&merger->incoming_rows, &decoded, sizeof decoded);
            if (row->kind == DLOG_LOOP)
                call_count[1] = *call_count * (double)row->size;
            call_count += (row->kind == DLOG_LOOP) - (row->kind == DLOG_LOOP_END);
        }
    }
    return !reader->remaining.size && !reader->failed && !merger->incoming_rows.failed &&
           !merger->incoming_files.failed;
}

/* Between mergers, a group that can still be extended is sent as its first process, its rows, its files, and
 * this footer. */
struct open_group_footer {
    uint64_t rows_size, files_size;
};

/* Fills `incoming_rows` and `incoming_files`. Returns the size of the first incoming process, or 0 if the
 * incoming ranks cannot be part of a larger group. */
static size_t unpack_incoming(struct dlog_rank_merger *merger, struct dlog_trace_header header)
{
    if (header.rank_count == 1)
        return !header.dropped_count && unpack_process(merger) ? merger->incoming.size : 0;
    struct open_group_footer sizes;
    const char *end = merger->incoming.data + merger->incoming.size - sizeof sizes;
    memcpy(&sizes, end, sizeof sizes);
    const char *files = end - sizes.files_size, *rows = files - sizes.rows_size;
    merger->incoming_rows.size = merger->incoming_files.size = 0;
    merger->first_process.failed |= !dlog_buffer_append(&merger->incoming_rows, rows, sizes.rows_size) ||
                                    !dlog_buffer_append(&merger->incoming_files, files, sizes.files_size);
    return rows - merger->incoming.data;
}

/* Between mergers, a negative rank count marks a group that is already in the log's format. */
static void emit_final_group(struct dlog_rank_merger *merger, struct dlog_trace_header header,
                             const char *items, size_t size)
{
    header.size = size;
    header.rank_count = merger->feeds_merger ? -header.rank_count : header.rank_count;
    merger->sink(merger->context, &header, sizeof header);
    merger->sink(merger->context, items, size);
}

static void emit_process(struct dlog_rank_merger *merger, struct dlog_trace_header header,
                         const struct dlog_buffer *process)
{
    const char *items = get_items(process).data;
    emit_final_group(merger, header, items, get_name_items(process).data - items);
}

static void emit_open_group(struct dlog_rank_merger *merger)
{
    struct dlog_trace_header header = merger->group;
    struct open_group_footer sizes = {merger->rows.size, merger->files.size};
    const struct dlog_bytes parts[] = {{(const char *)&header, sizeof header},
                                       get_items(&merger->first_process),
                                       {merger->rows.data, sizes.rows_size},
                                       {merger->files.data, sizes.files_size},
                                       {(const char *)&sizes, sizeof sizes}};
    size_t count = header.rank_count == 1 ? 2 : DLOG_ARRAY_LENGTH(parts);
    header.size = 0;
    for (size_t i = 1; i < count; i++)
        header.size += parts[i].size;
    for (size_t i = 0; i < count; i++)
        merger->sink(merger->context, parts[i].data, parts[i].size);
}

static int64_t compute_mean(double sum, double count)
{
    double value = sum / count + (sum < 0 ? -0.5 : 0.5);
    return value > -9e18 && value < 9e18 ? (int64_t)value : 0;
}

static void emit_merged_group(struct dlog_rank_merger *merger)
{
    struct dlog_row_writer writer = {0};
    struct merged_row *merged = (void *)merger->rows.data;
    for (size_t remaining_count = merger->rows.size / sizeof *merged; remaining_count--; merged++) {
        if (merged->rank_strides[0] | merged->rank_strides[1])
            dlog_write_row(&writer, merged->thread,
                           &(struct dlog_row){0, (int64_t)merged->rank_strides[0],
                                              (int64_t)merged->rank_strides[1], .kind = DLOG_RANK_STRIDE});
        merged->row.idle_time = compute_mean(merged->total_idle_time, merged->call_count);
        merged->row.duration = compute_mean(merged->total_duration, merged->call_count);
        dlog_write_row(&writer, merged->thread, &merged->row);
    }
    dlog_write_file_table(&writer, &merger->files);
    emit_final_group(merger, merger->group, writer.output.data, writer.output.size);
    merger->incoming.failed |= writer.output.failed;
    dlog_row_writer_free(&writer);
}

/* Only the first and the last group can be extended by the ranks of another merger. */
static void end_group(struct dlog_rank_merger *merger, bool last)
{
    if (!merger->group.rank_count)
        return;
    if (merger->feeds_merger && (last || !merger->past_first_group))
        emit_open_group(merger);
    else if (merger->group.rank_count == 1)
        emit_process(merger, merger->group, &merger->first_process);
    else
        emit_merged_group(merger);
    merger->group.rank_count = 0;
    merger->past_first_group = true;
}

static void swap_buffers(struct dlog_buffer *a, struct dlog_buffer *b)
{
    struct dlog_buffer saved = *a;
    *a = *b;
    *b = saved;
}

static void add_incoming_ranks(struct dlog_rank_merger *merger, struct dlog_trace_header header)
{
    struct dlog_trace_header *group = &merger->group;
    size_t first_size = header.rank_count > 0 ? unpack_incoming(merger, header) : 0;
    if (!first_size) {
        end_group(merger, false);
        header.rank_count = abs(header.rank_count);
        emit_process(merger, header, &merger->incoming);
        return;
    }
    bool extends_group = group->rank_count && header.rank == group->rank + group->rank_count &&
                         header.thread_count == group->thread_count &&
                         merger->rows.size == merger->incoming_rows.size &&
                         merger->files.size == merger->incoming_files.size;
    if (extends_group && !(extends_group = try_merge_files(merger, header) && try_merge_rows(merger, header)))
        unpack_incoming(merger, header); /* the failed merge has overwritten the decoded rows and files */
    if (extends_group) {
        group->rank_count += header.rank_count;
        group->origin_ns += (int64_t)((__int128)(header.origin_ns - group->origin_ns) * header.rank_count /
                                      group->rank_count);
    } else {
        end_group(merger, false);
        swap_buffers(&merger->first_process, &merger->incoming);
        merger->first_process.size = first_size;
        *group = header;
    }
    swap_buffers(&merger->rows, &merger->incoming_rows);
    swap_buffers(&merger->files, &merger->incoming_files);
}

void dlog_rank_merger_write(void *context, const void *data, size_t size)
{
    struct dlog_rank_merger *merger = context;
    struct dlog_buffer *incoming = &merger->incoming;
    while (!incoming->failed) {
        const struct dlog_trace_header *header = (const void *)incoming->data;
        size_t missing_size =
            sizeof *header + (incoming->size < sizeof *header ? 0 : header->size) - incoming->size;
        size_t chunk_size = MIN(missing_size, size);
        if (!missing_size) {
            add_incoming_ranks(merger, *header);
            incoming->size = 0;
        } else if (!chunk_size || !dlog_buffer_append(incoming, data, chunk_size)) {
            return;
        }
        data = (const char *)data + chunk_size;
        size -= chunk_size;
    }
}

bool dlog_rank_merger_finish(struct dlog_rank_merger *merger)
{
    end_group(merger, true);
    bool succeeded = !merger->incoming.failed && !merger->first_process.failed && !merger->incoming.size;
    struct dlog_buffer *buffers[] = {&merger->incoming,     &merger->first_process, &merger->rows,
                                     &merger->files,        &merger->incoming_rows, &merger->incoming_files,
                                     &merger->reader.memory};
    for (size_t i = 0; i < sizeof buffers / sizeof(struct dlog_buffer *); i++)
        dlog_buffer_free(buffers[i]);
    return succeeded;
}
