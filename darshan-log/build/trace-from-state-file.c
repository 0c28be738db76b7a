#include "darshan-log/build/trace-from-state-file.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/base/wrapping-add.h"
#include "darshan-log/state-file/row-times.h"
#include "darshan-log/trace/rows.h"

static void add_traced_name(struct dlog_builder *builder, const char *content, size_t size)
{
    uint64_t id;
    if (size <= sizeof id)
        return;
    memcpy(&id, content, sizeof id);
    dlog_builder_set_name(builder, id, content + sizeof id, size - sizeof id - 1);
    dlog_builder_keep_name(builder, id);
}

/* Adds the names in `items` to `builder`, and the blocks to `source->header` and `*event_count`. Returns the
 * size of the valid items at the start of `items`. */
static size_t scan_items(struct dlog_builder *builder, struct dlog_trace_source *source,
                         struct dlog_bytes items, uint64_t *event_count)
{
    struct dlog_bytes remaining = items;
    struct dlog_item item;
    const char *released_end = NULL;
    for (const char *content; dlog_read_next_item(&remaining, &item, &content);) {
        if (item.type == DLOG_NAME_ITEM) {
            add_traced_name(builder, content, item.size);
        } else if (item.type == DLOG_BLOCK_ITEM && item.thread < DLOG_MAX_TRACE_THREADS) {
            source->header.size += sizeof item + item.size;
            source->header.thread_count = MAX(source->header.thread_count, item.thread + 1);
            *event_count += item.count;
        } else {
            return content - sizeof item - items.data;
        }
        dlog_release_spill_pages(source, remaining, &released_end);
    }
    return items.size - remaining.size;
}

/* Loads up to `stored_size` bytes of encoded items, and returns the number of bytes found. A large spill is
 * not copied: mremap duplicates its mapping, so that it outlives the caller's. */
static uint64_t load_stored_items(struct dlog_buffer *data, struct dlog_trace_source *source,
                                  struct dlog_state_file_view view, uint64_t stored_size)
{
    uint64_t missing_size = stored_size;
    for (const struct dlog_trace_items_block *items_block = NULL;
         (items_block = dlog_state_file_find_next_block(view, items_block, DLOG_TRACE_ITEMS_BLOCK));) {
        if (items_block->size > missing_size ||
            sizeof *items_block + items_block->size > dlog_get_block_size(&items_block->block))
            break;
        dlog_buffer_append(data, items_block->items, items_block->size);
        missing_size -= items_block->size;
    }
    struct dlog_bytes spill = dlog_state_file_get_spill(view);
    spill.size = MIN(spill.size, missing_size);
    void *mapping = spill.size < DLOG_SPILL_MAPPING_UNIT
                        ? MAP_FAILED
                        : (void *)dlog_syscall(SYS_mremap, spill.data, 0, spill.size, MREMAP_MAYMOVE);
    if (mapping == MAP_FAILED)
        dlog_buffer_append(data, spill.data, spill.size);
    else
        source->spill = (struct dlog_bytes){mapping, source->mapped_size = spill.size};
    source->stored_size = data->size - source->data_offset;
    return stored_size - missing_size + spill.size;
}

/* Encodes the rows that threads had buffered. A block is skipped if the process was killed after encoding its
 * rows and before emptying it. */
static void encode_pending_rows(struct dlog_buffer *data, struct dlog_state_file_view view,
                                uint64_t stored_size)
{
    struct dlog_row_writer writer = {0};
    struct dlog_buffer memory = {0};
    struct dlog_row *rows = dlog_buffer_extend(&memory, DLOG_BLOCK_ROWS * sizeof *rows);
    for (const struct dlog_trace_rows_block *rows_block = NULL;
         rows && (rows_block = dlog_state_file_find_next_block(view, rows_block, DLOG_TRACE_ROWS_BLOCK));) {
        uint32_t count = rows_block->count;
        if (dlog_get_block_size(&rows_block->block) < sizeof *rows_block || count > DLOG_BLOCK_ROWS ||
            (rows_block->pending_stored_size && rows_block->pending_stored_size <= stored_size))
            continue;
        dlog_convert_rows_from_ticks(view.header, rows_block->rows, rows, count);
        for (uint32_t i = 0; i < count; i++)
            dlog_write_row(&writer, rows_block->thread, &rows[i]);
        dlog_end_block(&writer);
    }
    dlog_buffer_append(data, writer.output.data, writer.output.size);
    data->failed |= writer.output.failed || !rows;
    dlog_row_writer_free(&writer);
    dlog_buffer_free(&memory);
}

static bool passes_triggers(const struct dlog_trace_state *state, const dlog_word *words)
{
    const struct dlog_counter_indices *indices = &dlog_modules[DLOG_POSIX].indices;
    enum { SMALL_BIN_COUNT = 3 }; /* the size bins up to 10 KiB */
    double calls = (double)words[POSIX_READS].i + (double)words[POSIX_WRITES].i, small_calls = 0;
    for (int bin = 0; bin < SMALL_BIN_COUNT; bin++)
        small_calls += (double)words[indices->size_bins[DLOG_READ] + bin].i +
                       (double)words[indices->size_bins[DLOG_WRITE] + bin].i;
    return !calls || (small_calls / calls >= state->small_trigger &&
                      (double)words[POSIX_FILE_NOT_ALIGNED].i / calls >= state->unaligned_trigger);
}

static void reject_files_by_trigger(struct dlog_builder *builder, struct dlog_state_file_view view,
                                    int64_t rank)
{
    const struct dlog_trace_state *state = &view.header->trace;
    if (state->small_trigger <= 0 && state->unaligned_trigger <= 0)
        return;
    for (const struct dlog_record *record = NULL;
         (record = dlog_state_file_find_next_block(view, record, DLOG_RECORD_BLOCK));) {
        const struct dlog_entry *entry = dlog_builder_find_entry(builder, DLOG_POSIX, record->id, rank);
        if (entry && !passes_triggers(state, dlog_builder_get_data(builder, entry)))
            dlog_reject_traced_file(&builder->traces, record->id, rank);
    }
}

/* Sets the origin and drift of `header`. The offset to the clock of rank 0 is assumed to change linearly
 * between its measurements at MPI_Init and MPI_Finalize. */
static void set_time_origin(struct dlog_trace_header *header, const struct dlog_state_file *state_file,
                            int64_t job_start_ns)
{
    const struct dlog_clock_offset *first = state_file->trace.clocks, *last = first + 1;
    int64_t wall_ns = state_file->first_sample_ns;
    if (first->at_ns) {
        double interval_ns = (double)last->at_ns - (double)first->at_ns;
        double drift =
            interval_ns > DLOG_NS_PER_SECOND
                ? (double)dlog_add_with_wraparound(last->offset_ns, -(uint64_t)first->offset_ns) / interval_ns
                : 0;
        drift = drift > -0.01 && drift < 0.01 ? drift : 0;
        wall_ns = dlog_add_with_wraparound(state_file->first_sample.monotonic_ns, first->offset_ns);
        wall_ns = dlog_add_with_wraparound(
            wall_ns,
            (int64_t)(drift * ((double)state_file->first_sample.monotonic_ns - (double)first->at_ns)));
        header->drift = (int32_t)(drift * DLOG_NS_PER_SECOND);
    }
    header->origin_ns = dlog_add_with_wraparound(wall_ns, -(uint64_t)job_start_ns);
}

void dlog_builder_add_trace(struct dlog_builder *builder, struct dlog_state_file_view view, int64_t rank)
{
    const struct dlog_trace_state *state = &view.header->trace;
    struct dlog_trace_set *traces = &builder->traces;
    struct dlog_trace_source source = {
        {.rank = (int32_t)rank, .rank_count = 1}, state->regions, traces->data.size};
    uint64_t stored_size = state->stored_size, expected_count = state->event_count, event_count = 0;
    if (!source.regions)
        return;
    bool is_complete = load_stored_items(&traces->data, &source, view, stored_size) == stored_size;
    source.stored_size = scan_items(
        builder, &source, dlog_get_trace_part(traces, &source, DLOG_TRACE_STORED_PART), &event_count);
    source.spill.size = scan_items(builder, &source, source.spill, &event_count);
    source.header.dropped_count =
        state->dropped_count +
        (!is_complete && expected_count > event_count ? expected_count - event_count : 0);
    traces->data.size = source.data_offset + source.stored_size;
    encode_pending_rows(&traces->data, view, stored_size);
    source.tail_size = traces->data.size - source.data_offset - source.stored_size;
    source.tail_size = scan_items(builder, &source,
                                  dlog_get_trace_part(traces, &source, DLOG_TRACE_TAIL_PART), &event_count);
    if (!event_count && !source.header.dropped_count)
        return;
    reject_files_by_trigger(builder, view, rank);
    set_time_origin(&source.header, view.header, builder->job.start_ns);
    memcpy(source.host, view.header->host, sizeof source.host - 1);
    dlog_buffer_append(&traces->sources, &source, sizeof source);
    traces->regions |= source.regions;
    traces->dropped_count += source.header.dropped_count;
    dlog_job_add_count(&builder->job, DLOG_DROPPED_EVENTS_KEY, (int64_t)source.header.dropped_count);
    if (source.header.dropped_count)
        builder->job.partial |= source.regions & (1 << DLOG_DXT_POSIX | 1 << DLOG_DXT_MPIIO);
}
