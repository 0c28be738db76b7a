#include "darshan-runtime/count/trace-events.h"

#include <fcntl.h>

static void prepare_chunk_locked(void *context)
{
    struct drt_thread *thread = context;
    if (thread->trace_chunk)
        drt_flush_trace_chunk(thread->process, thread->trace_chunk);
    else
        thread->trace_chunk = drt_create_trace_chunk(thread->process);
}

/* Flushes the thread's full chunk, or creates its first one. Returns the empty chunk, or null. */
static NOINLINE struct dlog_trace_rows_block *get_empty_chunk(struct drt_thread *thread)
{
    return drt_call_locked(thread->process, prepare_chunk_locked, thread) ? thread->trace_chunk : NULL;
}

ALWAYS_INLINE void append_row(struct drt_thread *thread, struct dlog_row row)
{
    struct dlog_trace_rows_block *chunk = thread->trace_chunk;
    if (unlikely(!chunk || chunk->count == DLOG_BLOCK_ROWS) && !(chunk = get_empty_chunk(thread)))
        return;
    uint32_t count = atomic_load_explicit(&chunk->count, memory_order_relaxed);
    chunk->rows[count] = row;
    atomic_store_explicit(&chunk->count, count + 1, memory_order_release);
}

/* Appends `row`, and tags it with its parent layer: the lowest layer in `active_layers` above its own. */
static void append_row_with_parent(struct drt_thread *thread, struct dlog_row row, unsigned active_layers)
{
    unsigned layer = dlog_get_event_layer(row.kind), higher_layers = active_layers >> (layer + 1)
                                                                                          << (layer + 1);
    thread->pending_parents &= ~(1U << layer);
    if (higher_layers) {
        unsigned parent = __builtin_ctz(higher_layers);
        row.kind |= (parent + 1) << DLOG_PARENT_SHIFT;
        if (!(thread->pending_parents >> parent & 1))
            thread->child_spans[parent].start = row.start;
        thread->child_spans[parent].end = row.end;
        thread->pending_parents |= 1U << parent;
    }
    append_row(thread, row);
}

/* Readers take the next event of the parent layer as an event's parent, so every call that has child events
 * needs an event itself. If such a call has ended without one, a DLOG_OP_OTHER event that spans its children
 * is appended before `row`. */
static NOINLINE void append_nested_row(struct drt_thread *thread, struct dlog_row row)
{
    unsigned row_layer = dlog_get_event_layer(row.kind), active_layers = drt_tls.active_layers;
    for (unsigned layer = DLOG_AT_MPIIO; layer < DLOG_LAYERS; layer++) {
        struct drt_span span = thread->child_spans[layer];
        bool has_ended = layer == row_layer ? span.end < row.start : !(active_layers >> layer & 1);
        if (!(thread->pending_parents >> layer & 1) || !has_ended)
            continue;
        unsigned enclosing_layers =
            active_layers | thread->pending_parents | (span.end < row.start ? 0 : 1U << row_layer);
        append_row_with_parent(thread,
                               (struct dlog_row){0, -1, .start = span.start, .end = span.end,
                                                 DLOG_KIND(layer, DLOG_OP_OTHER, 0)},
                               enclosing_layers);
    }
    append_row_with_parent(thread, row, active_layers);
}

NOINLINE void drt_add_event(struct drt_thread *thread, const struct dlog_record *record,
                            const struct drt_event *event, struct drt_span span)
{
    struct dlog_row row = {record ? atomic_load_explicit(&record->id, memory_order_relaxed) : 0,
                           event->offset,
                           event->size,
                           .start = span.start,
                           .end = span.end,
                           event->kind,
                           event->error};
    if (unlikely(drt_tls.active_layers | thread->pending_parents) && drt_is_tracing_all_calls)
        append_nested_row(thread, row);
    else
        append_row(thread, row);
}

NOINLINE void drt_add_event_for_current_thread(const struct dlog_record *record, struct drt_event event,
                                               struct drt_span span)
{
    struct drt_thread *thread = drt_begin_counting();
    if (thread) {
        drt_add_event(thread, record, &event, span);
        drt_end_counting(thread);
    }
}

unsigned drt_convert_open_flags(int flags)
{
    int access = flags & O_ACCMODE;
    return (access != O_WRONLY) * DLOG_FOR_READING | (access != O_RDONLY) * DLOG_FOR_WRITING |
           !!(flags & O_CREAT) * DLOG_CREATE | !!(flags & O_EXCL) * DLOG_EXCLUSIVE |
           !!(flags & O_TRUNC) * DLOG_TRUNCATE | !!(flags & O_APPEND) * DLOG_APPEND |
           !!(flags & O_DIRECT) * DLOG_DIRECT | !!(flags & O_DSYNC) * DLOG_SYNCHRONOUS |
           ((flags & O_TMPFILE) == O_TMPFILE) * (DLOG_CREATE | DLOG_DELETE_ON_CLOSE);
}
