#include "darshan-util/events/expand-dxt.h"
#include "darshan-log/base/hash-map.h"
#include "darshan-log/format/layers.h"
#include "darshan-log/trace/dxt.h"
#include "darshan-util/include/darshan-events.h"
#include "darshan-util/reader/read-errors.h"
#include "darshan-util/reader/region-access.h"

#include <stdio.h>

struct rank_host {
    uint64_t rank;
    const char *name;
};

struct expansion {
    struct dlog_dxt_sorter sorter;
    struct dlog_reader *log;
    enum dlog_layer layer;
    const struct dlog_dxt_visitor *visitor;
    struct dlog_hash_map hosts;
    uint64_t dropped_count;
    bool out_of_memory;
};

static void add_all_transfers(struct dlog_dxt_sorter *sorter)
{
    struct expansion *expansion = sorter->context;
    const uint64_t *only_file = expansion->visitor->only_file;
    char error[DLOG_ERROR_SIZE];
    struct dlog_events *events = dlog_events_open(expansion->log, DLOG_EVERY_RANK, 0, error);
    expansion->out_of_memory |= !events;
    if (!events)
        return;
    for (const struct dlog_event *event; (event = dlog_events_next(events));)
        if (event->operation <= DLOG_OP_WRITE && event->layer == expansion->layer && !event->error &&
            (!only_file || event->file == *only_file))
            dlog_dxt_sorter_add(sorter, event->rank, event->file, event->operation,
                                (struct dlog_segment){event->offset, event->size, event->start, event->end});
    expansion->dropped_count = dlog_events_lost(events);
    dlog_events_close(events);
}

static void forward_record(struct dlog_dxt_sorter *sorter, struct dlog_trace_record *record)
{
    const struct expansion *expansion = sorter->context;
    const struct rank_host *host = dlog_hash_map_find(&expansion->hosts, record->rank);
    snprintf(record->host, sizeof record->host, "%s", host && host->name ? host->name : "");
    expansion->visitor->on_record(expansion->visitor->context, record);
}

static void forward_segments(struct dlog_dxt_sorter *sorter, enum dlog_direction direction,
                             const struct dlog_segment *segments, size_t count)
{
    const struct dlog_dxt_visitor *visitor = ((const struct expansion *)sorter->context)->visitor;
    visitor->on_segments(visitor->context, direction, segments, count);
}

uint64_t dlog_expand_to_dxt(struct dlog_reader *log, enum dlog_region region,
                            const struct dlog_dxt_visitor *visitor)
{
    const struct dlog_io_layer_info *layer = &dlog_io_layers[dlog_find_layer_by_region(region)];
    /* A log without MPI-IO records has no MPI-IO events, so the scans of the trace are skipped. */
    if (!dlog_reader_has_trailer_trace(log) ||
        (region != DLOG_DXT_POSIX && !dlog_reader_has_region(log, layer->file_region)))
        return 0;
    struct expansion expansion = {{add_all_transfers, forward_record, forward_segments, &expansion},
                                  log,
                                  layer->trace_layer,
                                  visitor,
                                  DLOG_HEAP_HASH_MAP(sizeof(struct rank_host))};
    dlog_reader_select(log, DLOG_PROCESS);
    for (const dlog_word *process; (process = dlog_reader_next(log));) {
        struct rank_host *host = dlog_hash_map_find_or_insert(&expansion.hosts, process[DLOG_RANK].u);
        if (host && !host->name)
            host->name = dlog_reader_name(log, process[PROCESS_HOST].u);
    }
    if (!dlog_dxt_sorter_run(&expansion.sorter) || expansion.out_of_memory)
        dlog_reader_append_error(log, "out of memory while converting the trace to %s records",
                                 dlog_region_name(region));
    dlog_hash_map_free(&expansion.hosts);
    return expansion.dropped_count;
}
