#include "darshan-util/output/perfetto/event-source.h"

#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/support/array.h"

/* Which kinds of MPI-IO transfer a file's counters record, by direction. */
struct mpiio_file {
    uint64_t record_id;
    bool has_collective[2], has_independent[2];
};

static bool read_events(const struct perfetto_event_source *source, perfetto_event_visitor *visit,
                        void *context)
{
    char unused_error[DLOG_ERROR_SIZE]; /* without extrapolation, only allocation can fail */
    struct dlog_events *events = dlog_events_open(source->log, DLOG_EVERY_RANK, 0, unused_error);
    if (!events)
        return false;
    const struct dlog_event *event;
    while ((event = dlog_events_next(events)))
        if (export_includes_rank(source->selection, event->rank) && !visit(context, event))
            break;
    dlog_events_close(events);
    return !event;
}

static bool read_mpiio_files(struct dlog_reader *log, struct dlog_hash_map *files)
{
    dlog_reader_select(log, DLOG_MPIIO);
    for (const dlog_word *record; (record = dlog_reader_next(log));) {
        struct mpiio_file *file = dlog_hash_map_find_or_insert(files, record[DLOG_ID].u);
        if (!file)
            return false;
        for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
            file->has_collective[direction] |= record[MPIIO_COLL_READS + direction].i > 0;
            file->has_independent[direction] |=
                record[MPIIO_INDEP_READS + direction].i > 0 || record[MPIIO_NB_READS + direction].i > 0;
        }
    }
    return true;
}

/* DXT does not record whether a call was collective. The flag is set if the file's counters show that all its
 * transfers in that direction were. */
static bool infer_collective_flags(struct perfetto_event_source *source)
{
    struct dlog_hash_map files = DLOG_HEAP_HASH_MAP(sizeof(struct mpiio_file));
    bool ok = read_mpiio_files(source->log, &files);
    for (size_t i = 0; ok && i < source->dxt_event_count; i++) {
        struct dlog_event *event = &source->dxt_events[i];
        const struct mpiio_file *file =
            event->layer == DLOG_AT_MPIIO ? dlog_hash_map_find(&files, event->file) : NULL;
        if (file && file->has_collective[event->operation] && !file->has_independent[event->operation])
            event->flags |= DLOG_COLLECTIVE;
    }
    dlog_hash_map_free(&files);
    return ok;
}

static bool append_dxt_event(void *context, const struct dlog_event *event)
{
    struct perfetto_event_source *source = context;
    return DLOG_ARRAY_APPEND(source->dxt_events, source->dxt_event_count, *event);
}

/* Of two events that start at the same time, that of the higher layer comes first. */
static int compare_rank_and_start(const void *left, const void *right)
{
    const struct dlog_event *a = left, *b = right;
    int order = DLOG_COMPARE(a->rank, b->rank) ?: DLOG_COMPARE(a->start, b->start);
    return order ?: DLOG_COMPARE(b->layer, a->layer) ?: DLOG_COMPARE(a->number, b->number);
}

static bool load_dxt_events(struct perfetto_event_source *source)
{
    if (!read_events(source, append_dxt_event, source))
        return false;
    if (!source->dxt_events)
        return true;
    qsort(source->dxt_events, source->dxt_event_count, sizeof *source->dxt_events, compare_rank_and_start);
    return infer_collective_flags(source);
}

/* The children of an MPI-IO call are the POSIX calls of its rank that lie within its time span. */
static bool visit_dxt_events(const struct perfetto_event_source *source, perfetto_event_visitor *visit,
                             void *context)
{
    for (size_t next = 0; next < source->dxt_event_count;) {
        const struct dlog_event *parent = &source->dxt_events[next++];
        for (; parent->layer == DLOG_AT_MPIIO && next < source->dxt_event_count; next++) {
            struct dlog_event *child = &source->dxt_events[next];
            if (!(child->layer == DLOG_AT_POSIX && child->rank == parent->rank && child->end <= parent->end))
                break;
            child->parent_layer = parent->layer;
            child->parent = parent->number;
            if (!visit(context, child))
                return false;
        }
        if (!visit(context, parent))
            return false;
    }
    return true;
}

bool perfetto_visit_events(struct perfetto_event_source *source, perfetto_event_visitor *visit, void *context)
{
    if (dlog_reader_trace_kind(source->log) != DLOG_DXT_TRACE)
        return read_events(source, visit, context);
    if (!source->dxt_events && !load_dxt_events(source))
        return false;
    return !source->dxt_events || visit_dxt_events(source, visit, context);
}

void perfetto_free_event_source(struct perfetto_event_source *source)
{
    free(source->dxt_events);
}
