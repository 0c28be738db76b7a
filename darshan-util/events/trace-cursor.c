#include "darshan-util/events/trace-cursor.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/format/module-table.h"
#include "darshan-util/reader/read-errors.h"
#include "darshan-util/reader/region-access.h"

#include <inttypes.h>

static void end_iteration(struct dlog_trace_cursor *cursor)
{
    cursor->remaining_size = 0;
    cursor->ended = true;
}

bool dlog_trace_cursor_fail(struct dlog_trace_cursor *cursor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    dlog_reader_set_region_error_v(cursor->log, cursor->region, format, arguments);
    va_end(arguments);
    end_iteration(cursor);
    return false;
}

void dlog_trace_cursor_begin(struct dlog_trace_cursor *cursor, struct dlog_reader *log,
                             enum dlog_region region)
{
    const struct dlog_region_info *info = dlog_reader_region(log, region);
    cursor->log = log;
    cursor->region = region;
    cursor->remaining_size = 0;
    cursor->ended = !info->stored_size;
    if (info->stored_size && info->version != dlog_modules[region].version)
        dlog_trace_cursor_fail(cursor, "version is %" PRIu32 ", expected %" PRIu32, info->version,
                               dlog_modules[region].version);
    dlog_reader_begin_region(log, &cursor->stream, region);
}

/* If `required` is set, the end of the section is an error. */
static const void *read_bytes(struct dlog_trace_cursor *cursor, size_t size, bool required)
{
    const void *bytes = cursor->ended ? NULL : dlog_stream_read(&cursor->stream, size);
    if (!bytes && !cursor->ended) {
        dlog_reader_check_region_end(cursor->log, &cursor->stream, cursor->region, required);
        end_iteration(cursor);
    }
    return bytes;
}

static bool check_header_field(struct dlog_trace_cursor *cursor, const char *name, int64_t value, int64_t min,
                               int64_t max)
{
    return (value >= min && value <= max) ||
           dlog_trace_cursor_fail(cursor,
                                  "process header: %s is %" PRId64 ", expected %" PRId64 " to %" PRId64, name,
                                  value, min, max);
}

bool dlog_trace_cursor_next_process(struct dlog_trace_cursor *cursor)
{
    struct dlog_trace_header *process = &cursor->process;
    while (dlog_trace_cursor_read_item(cursor).size)
        continue;
    const void *bytes = read_bytes(cursor, sizeof *process, false);
    if (!bytes)
        return false;
    memcpy(process, bytes, sizeof *process);
    cursor->remaining_size = process->size;
    int64_t nprocs = dlog_reader_job(cursor->log)->nprocs;
    return check_header_field(cursor, "rank", process->rank, 0, nprocs - 1) &&
           check_header_field(cursor, "rank count", process->rank_count, 1,
                              cursor->region == DLOG_EXACT ? 1 : nprocs - process->rank) &&
           check_header_field(cursor, "thread count", process->thread_count, 0, DLOG_MAX_TRACE_THREADS);
}

struct dlog_bytes dlog_trace_cursor_read_item(struct dlog_trace_cursor *cursor)
{
    struct dlog_item item = {0};
    const void *bytes = cursor->remaining_size ? dlog_stream_peek(&cursor->stream, sizeof item) : NULL;
    if (bytes)
        memcpy(&item, bytes, sizeof item);
    size_t size = sizeof item + item.size, max_size = MIN(cursor->remaining_size, (uint64_t)DLOG_BLOCK_SIZE);
    if (cursor->remaining_size && size > max_size)
        dlog_trace_cursor_fail(cursor, "rank %" PRId32 ": item size is %zu, expected at most %zu",
                               cursor->process.rank, size, max_size);
    if (!cursor->remaining_size || !(bytes = read_bytes(cursor, size, true)))
        return (struct dlog_bytes){0};
    cursor->remaining_size -= size;
    return (struct dlog_bytes){bytes, size};
}

struct dlog_bytes dlog_trace_cursor_read_all_items(struct dlog_trace_cursor *cursor,
                                                   struct dlog_buffer *items)
{
    size_t start = items->size;
    for (struct dlog_bytes item; (item = dlog_trace_cursor_read_item(cursor)).size;)
        if (!dlog_buffer_append(items, item.data, item.size))
            dlog_trace_cursor_fail(cursor, "rank %" PRId32 ": out of memory for %" PRIu64 " bytes of items",
                                   cursor->process.rank, cursor->process.size);
    return items->data ? (struct dlog_bytes){items->data + start, items->size - start}
                       : (struct dlog_bytes){""};
}

struct dlog_selected_ranks dlog_select_process_ranks(const struct dlog_trace_header *process,
                                                     struct dlog_rank_selection selection)
{
    int64_t end =
        selection.nprocs && process->rank_count > 1 ? selection.nprocs : process->rank + process->rank_count;
    if (selection.rank == DLOG_EVERY_RANK)
        return (struct dlog_selected_ranks){process->rank, end};
    return (struct dlog_selected_ranks){MAX(process->rank, selection.rank),
                                        selection.rank < end ? selection.rank + 1 : end};
}
