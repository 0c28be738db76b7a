#include "darshan-runtime/store/trace-buffer.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/state-file/row-times.h"
#include "darshan-log/trace/block.h"
#include "darshan-runtime/process/clock.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/warning.h"
#include "darshan-runtime/store/state-file.h"

struct drt_trace_context {
    size_t chunk_bytes, items_block_bytes;
    uint32_t chunk_count;
    struct dlog_row rows[DLOG_BLOCK_ROWS];
    char item[DLOG_BLOCK_SIZE];
    _Alignas(8) char coder[];
};

static struct drt_trace_context *get_trace_context(struct drt_process *process)
{
    struct dlog_state_file *state = drt_get_state_file(process);
    if (!state || process->trace_context)
        return process->trace_context;
    state->trace.regions = drt_settings.trace_regions;
    state->trace.small_trigger = drt_settings.small_trigger;
    state->trace.unaligned_trigger = drt_settings.unaligned_trigger;
    state->trace.spill_offset = process->storage->reserved_size;
    return process->trace_context = dlog_allocate_pages(sizeof *process->trace_context + dlog_coder_size);
}

/* Like text blocks, trace blocks are never freed. They count against `limit`, not against the budget. */
static void *allocate_trace_block(struct drt_process *process, size_t size, size_t *used_bytes, size_t limit)
{
    size = dlog_count_cache_lines(size) * DLOG_CACHE_LINE_SIZE;
    void *block = *used_bytes + size <= limit ? drt_allocate_block(process, DLOG_TEXT_BLOCK, 0, size) : NULL;
    if (block) {
        process->storage->allocated_bytes -= size;
        *used_bytes += size;
    }
    return block;
}

static void count_dropped_events(struct drt_process *process, uint64_t event_count)
{
    if (process->state_file)
        process->state_file->trace.dropped_count += event_count;
    if (drt_job.mode != DRT_MODE_PENDING)
        drt_print_warning("trace events are being dropped: the state file in %s cannot grow; "
                          "it is limited to 1/4 of the free space, and by `ulimit -f`",
                          drt_settings.state_file_root);
}

struct dlog_trace_rows_block *drt_create_trace_chunk(struct drt_process *process)
{
    struct drt_trace_context *context = get_trace_context(process);
    struct dlog_trace_rows_block *chunk =
        context
            ? allocate_trace_block(process, sizeof *chunk, &context->chunk_bytes, DRT_MAX_TRACE_CHUNK_BYTES)
            : NULL;
    if (!chunk) {
        count_dropped_events(process, 1);
        return NULL;
    }
    chunk->thread = context->chunk_count++;
    drt_publish_block(&chunk->block, DLOG_TRACE_ROWS_BLOCK);
    return chunk;
}

static bool spill_item(struct drt_process *process, const char *item, size_t size)
{
    struct dlog_trace_state *trace = &process->state_file->trace;
    int fd = drt_open_state_file_for_growth(process, size);
    if (fd < 0)
        return false;
    bool written = dlog_write_at_offset(fd, item, size, trace->spill_offset + trace->spill_size);
    dlog_sys_close(fd);
    trace->spill_size += written ? size : 0;
    return written;
}

/* Stores the first `size` bytes of the context's item buffer. The total size is updated last, and readers
 * ignore all bytes beyond it, so a kill at any point leaves only complete items. */
static bool store_item(struct drt_process *process, size_t size)
{
    struct drt_trace_context *context = process->trace_context;
    struct dlog_trace_state *trace = &process->state_file->trace;
    struct dlog_trace_items_block *items_block =
        trace->spill_size ? NULL
                          : allocate_trace_block(process, sizeof *items_block + size,
                                                 &context->items_block_bytes, DRT_MAX_TRACE_ITEM_BYTES);
    if (items_block) {
        items_block->size = size;
        memcpy(items_block->items, context->item, size);
        drt_publish_block(&items_block->block, DLOG_TRACE_ITEMS_BLOCK);
    } else if (!spill_item(process, context->item, size)) {
        return false;
    }
    trace->stored_size += size;
    return true;
}

void drt_flush_trace_chunk(struct drt_process *process, struct dlog_trace_rows_block *chunk)
{
    struct drt_trace_context *context = process->trace_context;
    struct dlog_state_file *state = process->state_file;
    state->latest_sample = drt_sample_clocks();
    dlog_convert_rows_from_ticks(state, chunk->rows, context->rows, chunk->count);
    size_t size = dlog_encode_block((struct dlog_coder *)context->coder, chunk->thread, context->rows,
                                    chunk->count, context->item);
    chunk->pending_stored_size = state->trace.stored_size + size;
    if (store_item(process, size))
        state->trace.event_count += chunk->count;
    else
        count_dropped_events(process, chunk->count);
    chunk->count = 0;
    chunk->pending_stored_size = 0;
}

void drt_store_trace_name(struct drt_process *process, const struct dlog_record *record)
{
    struct drt_trace_context *context = get_trace_context(process);
    uint64_t id = record->id;
    if (!context)
        return;
    char *content = context->item + sizeof(struct dlog_item);
    char *end = stpcpy(mempcpy(mempcpy(content, &id, sizeof id), record->name, record->name_length), "") + 1;
    memcpy(context->item, &(struct dlog_item){end - content, DLOG_NAME_ITEM}, sizeof(struct dlog_item));
    store_item(process, end - context->item);
}

void drt_map_spilled_trace(struct drt_process *process)
{
    struct drt_storage *storage = process->storage;
    const struct dlog_trace_state *trace = &process->state_file->trace;
    struct stat status;
    int fd = trace->spill_size > storage->spilled_trace.size
                 ? dlog_sys_open(storage->path, O_RDONLY | O_NOFOLLOW, 0)
                 : -1;
    if (fd < 0)
        return;
    const char *mapping =
        dlog_sys_fstat(fd, &status) == 0 &&
                (uint64_t)status.st_size >= trace->spill_offset + trace->spill_size
            ? dlog_map_memory(NULL, trace->spill_size, PROT_READ, MAP_SHARED, fd, (off_t)trace->spill_offset)
            : NULL;
    if (mapping)
        storage->spilled_trace = (struct dlog_bytes){mapping, trace->spill_size};
    dlog_sys_close(fd);
}
