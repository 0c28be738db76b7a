#include "darshan-util/reader/name-table.h"
#include "darshan-util/reader/read-errors.h"
#include "darshan-util/reader/reader-state.h"
#include "darshan-util/reader/region-access.h"

#include <string.h>

enum { MAX_NAME_LENGTH = 1 << 14 };

/* If an id is repeated, its first non-empty name is kept. Returns false if the memory limit is exceeded or
 * allocation fails. */
static bool add_name(struct dlog_reader *log, int region, uint64_t id, const char *text, size_t length)
{
    struct dlog_name *name = dlog_hash_map_find_or_insert(&log->names, id);
    if (!name || name->length || (name->text && !length))
        return name != NULL;
    const char *text_copy =
        dlog_arena_account_memory(&log->name_arena, dlog_hash_map_estimate_row_bytes(&log->names))
            ? dlog_arena_copy_string(&log->name_arena, text, length)
            : NULL;
    name->text = text_copy ?: "";
    name->length = text_copy ? length : 0;
    name->in_trailer = region == DLOG_TEXTS;
    return text_copy != NULL;
}

/* An entry is a 64-bit id and a NUL-terminated name. In format 3.00 it is an id, a 32-bit length and a name.
 */
static bool has_length_prefix(const struct dlog_reader *log)
{
    return log->format_version == 300;
}

/* Returns the length of the next entry's name, or SIZE_MAX if the stream ends first. The entry's first
 * `prefix_size` bytes must be in the window. */
static size_t peek_name_length(const struct dlog_reader *log, struct dlog_stream *stream, size_t prefix_size)
{
    if (has_length_prefix(log)) {
        uint32_t length;
        memcpy(&length, stream->window + stream->window_start + sizeof(uint64_t), sizeof length);
        return dlog_convert_uint32(log, length);
    }
    for (;;) {
        size_t available = dlog_stream_get_unread_size(stream) - prefix_size;
        size_t length = strnlen(stream->window + stream->window_start + prefix_size, available);
        if (length < available || length > MAX_NAME_LENGTH)
            return length;
        if (!dlog_stream_peek(stream, prefix_size + available + 1))
            return SIZE_MAX;
    }
}

static void report_memory_error(struct dlog_reader *log, int region)
{
    const struct dlog_arena *arena = &log->name_arena;
    if (arena->max_size && arena->total_size > arena->max_size)
        dlog_reader_set_region_error(log, region,
                                     "the first %zu names need %zu bytes of memory, over the limit of %zu",
                                     log->names.count, arena->total_size, arena->max_size);
    else
        dlog_reader_set_region_error(log, region, "out of memory after %zu names", log->names.count);
}

static void read_name_entries(struct dlog_reader *log, struct dlog_stream *stream, int region)
{
    bool has_length = has_length_prefix(log);
    size_t prefix_size = sizeof(uint64_t) + (has_length ? sizeof(uint32_t) : 0), length;
    dlog_reader_begin_region(log, stream, region);
    while (dlog_stream_peek(stream, prefix_size) &&
           (length = peek_name_length(log, stream, prefix_size)) != SIZE_MAX) {
        if (length > MAX_NAME_LENGTH) {
            dlog_reader_set_region_error(log, region, "name length is at least %zu, expected at most %d",
                                         length, MAX_NAME_LENGTH);
            return;
        }
        const char *entry = dlog_stream_read(stream, prefix_size + length + !has_length);
        if (!entry)
            break;
        const char *text = entry + prefix_size;
        uint64_t id;
        memcpy(&id, entry, sizeof id);
        if (!add_name(log, region, dlog_convert_uint64(log, id), text,
                      has_length ? strnlen(text, length) : length)) {
            report_memory_error(log, region);
            return;
        }
    }
    dlog_reader_check_region_end(log, stream, region, false);
}

size_t dlog_reader_load_names(struct dlog_reader *log, size_t max_bytes)
{
    if (!log->names_loaded) {
        /* A separate stream leaves the position in the selected region unchanged. */
        struct dlog_stream stream = {0};
        log->names_loaded = true;
        log->name_arena.max_size = max_bytes;
        read_name_entries(log, &stream, DLOG_NAMES);
        read_name_entries(log, &stream, DLOG_TEXTS);
        dlog_stream_free(&stream);
    }
    return log->name_arena.total_size;
}

size_t dlog_reader_count_names(struct dlog_reader *log)
{
    if (!log->names_loaded)
        dlog_reader_load_names(log, 0);
    return log->names.count;
}

const struct dlog_name *dlog_reader_get_name_at(const struct dlog_reader *log, size_t index)
{
    return dlog_hash_map_get_row(&log->names, index);
}

const char *dlog_reader_name(struct dlog_reader *log, uint64_t id)
{
    size_t count = dlog_reader_count_names(log), index = log->predicted_name_index;
    const struct dlog_name *names = (const struct dlog_name *)log->names.rows;
    const struct dlog_name *name =
        index < count && names[index].id == id ? &names[index] : dlog_hash_map_find(&log->names, id);
    if (!name)
        return NULL;
    log->predicted_name_index = name - names + 1;
    return name->text;
}
