/* The trace events of the selected ranks in post-order: each call follows the calls that it made. Exact and
 * pattern traces are stored in that order. DXT events are loaded, sorted, and nested by their timestamps. */
#ifndef DARSHAN_UTIL_OUTPUT_PERFETTO_EVENT_SOURCE_H
#define DARSHAN_UTIL_OUTPUT_PERFETTO_EVENT_SOURCE_H

#include "darshan-util/include/darshan-events.h"
#include "darshan-util/output/export-selection.h"

/* Set `log` and `selection`, and zero all other members. */
struct perfetto_event_source {
    struct dlog_reader *log;
    const struct export_selection *selection;
    struct dlog_event *dxt_events; /* loaded by the first visit */
    size_t dxt_event_count;
};

/* Returns false to stop the visit. */
typedef bool perfetto_event_visitor(void *context, const struct dlog_event *event);

/* May be called repeatedly. Returns false if out of memory, or if `visit` stopped it. */
bool perfetto_visit_events(struct perfetto_event_source *source, perfetto_event_visitor *visit,
                           void *context);

void perfetto_free_event_source(struct perfetto_event_source *source);

/* Returns a key that identifies the event's thread within the job. */
static inline uint64_t perfetto_get_thread_key(const struct dlog_event *event)
{
    return (uint64_t)event->rank << 32 | event->thread;
}

#endif
