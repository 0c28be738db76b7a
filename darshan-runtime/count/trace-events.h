/* Appends the events of wrapped calls to the calling thread's trace chunk. */
#ifndef DARSHAN_RUNTIME_COUNT_TRACE_EVENTS_H
#define DARSHAN_RUNTIME_COUNT_TRACE_EVENTS_H

#include "darshan-runtime/process/thread.h"
#include "darshan-runtime/store/trace-buffer.h"

/* The fields of a trace event that the wrapper provides. */
struct drt_event {
    uint32_t kind; /* built by DLOG_KIND from the layer, the operation and the flags */
    int error;
    int64_t offset, size;
};

#define DRT_EVENT(layer, operation, flags) \
    ((struct drt_event){DLOG_KIND(DLOG_AT_##layer, DLOG_OP_##operation, flags), 0, -1})
#define DRT_EVENT_AT(layer, operation, flags, offset, size) \
    ((struct drt_event){DLOG_KIND(DLOG_AT_##layer, DLOG_OP_##operation, flags), 0, offset, size})

/* Must be called between drt_begin_counting and drt_end_counting. `record` may be null. */
void drt_add_event(struct drt_thread *thread, const struct dlog_record *record, const struct drt_event *event,
                   struct drt_span span);
/* Like drt_add_event, but calls drt_begin_counting and drt_end_counting itself. */
void drt_add_event_for_current_thread(const struct dlog_record *record, struct drt_event event,
                                      struct drt_span span);

/* Adds an event if all calls are traced. It is a macro so that `event` is not evaluated otherwise. */
#define DRT_TRACE(thread, record, event, span) \
    do { \
        if (unlikely(drt_is_tracing_all_calls)) \
            drt_add_event(thread, record, (const struct drt_event[]){event}, span); \
    } while (0)

/* Converts the `flags` of open(2) to the flags of an open event. */
unsigned drt_convert_open_flags(int flags);

#endif
