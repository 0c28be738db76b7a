/* Iterates over the events of a log's trace, which may be a DXT, an exact or a pattern trace.
 *
 *     struct dlog_events *events = dlog_events_open(log, DLOG_EVERY_RANK, 0, error);
 *     for (const struct dlog_event *event; (event = dlog_events_next(events));)
 *         use(dlog_events_name(events, event->file), event->offset, event->size);
 *     dlog_events_close(events);
 *     if (dlog_reader_error(log)) ...
 *
 * Exact and pattern traces are ordered by process. A rank can have several processes, which need not be
 * adjacent. The events of a thread are ordered by end time, so a call follows the lower-layer calls that it
 * made. The threads of a process are interleaved in batches.
 *
 * A DXT trace is ordered by layer and then by record, with the writes of a record before its reads. It has no
 * other operations, one thread and no parent calls. Sort its events by time if their order matters. Iterating
 * over it uses the reader's selected region, so do not call dlog_reader_select or dlog_reader_next meanwhile.
 */
#ifndef DARSHAN_EVENTS_H
#define DARSHAN_EVENTS_H

#include "darshan-reader.h"

#include <darshan-log/event.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { DLOG_EVERY_RANK = -1 };

/* One traced call. */
struct dlog_event {
    int64_t rank;
    uint32_t thread;          /* numbered from 0 across all processes of the rank */
    uint8_t layer, operation; /* an enum dlog_layer and an enum dlog_operation */
    uint16_t flags;           /* bits of enum dlog_event_flag */
    uint64_t file;        /* a record id, or 0; for a failed call on a path, the id of the path's directory */
    int64_t offset, size; /* event.h gives their meaning for each operation */
    int32_t error;        /* 0, an errno value or an MPI error code */
    uint8_t parent_layer; /* the layer of the call that made this call, if `parent` is not 0 */
    uint64_t number;      /* counts the events of this layer in this thread, from 1 */
    uint64_t parent;   /* the `number` of that call, which is missing if the process was killed during it */
    double start, end; /* seconds since the job's start; a pattern derives them from mean times */
    double shortest, longest; /* the duration in seconds; in a pattern, its range over all loop iterations */
};

/* An event iterator. */
struct dlog_events;

/* Identifies the log's trace.
 * @param log  The reader.
 * @return The first of DLOG_EXACT_TRACE, DLOG_PATTERN_TRACE and DLOG_DXT_TRACE that the log contains, or
 *         DLOG_NO_TRACE. */
enum dlog_trace_kind dlog_reader_trace_kind(const struct dlog_reader *log);

/* Creates an iterator. A log without a trace yields no events. A pattern that expands to more than 10 billion
 * events yields none either, and is reported through dlog_reader_error.
 * @param log     The reader, which must stay open until the iterator is closed.
 * @param rank    The rank to select, or DLOG_EVERY_RANK.
 * @param nprocs  0 or the job's nprocs for the traced job. Any other value extrapolates a pattern trace to a
 * job of that many ranks.
 * @param error   Receives a message on failure.
 * @return An iterator for dlog_events_close, or null if the trace cannot be extrapolated or allocation fails.
 */
struct dlog_events *dlog_events_open(struct dlog_reader *log, int64_t rank, int64_t nprocs,
                                     char error[DLOG_ERROR_SIZE]);

/* Reads the next event.
 * @param events  The iterator.
 * @return The event, which is valid until the next call. Null at the end of the trace, or after an error,
 * which dlog_reader_error reports. */
const struct dlog_event *dlog_events_next(struct dlog_events *events);

/* Looks up a file name like dlog_reader_name, including the files of extrapolated ranks.
 * @param events  The iterator.
 * @param file    The `file` member of an event that `events` has returned.
 * @return The name, which is valid until `events` is closed, or null if there is none. */
const char *dlog_events_name(struct dlog_events *events, uint64_t file);

/* Tests whether the iterator omits the POSIX calls that MPI-IO calls made. It does so when it extrapolates a
 * job with collective transfers, because the MPI library chooses their aggregator ranks. Such a job can be
 * replayed only at the MPI-IO layer.
 * @param events  The iterator.
 * @return True if those calls are omitted. */
bool dlog_events_lack_posix(const struct dlog_events *events);

/* Counts the events that the profiler dropped.
 * @param events  The iterator.
 * @return The total for the processes read so far. Always 0 for DXT, which does not record it. */
uint64_t dlog_events_lost(const struct dlog_events *events);

/* Frees an iterator.
 * @param events  The iterator, or null. */
void dlog_events_close(struct dlog_events *events);

/* Returns the name of a layer.
 * @param layer  Any value.
 * @return A static string such as "POSIX" or "MPI-IO", or null if `layer` is out of range. */
const char *dlog_layer_name(enum dlog_layer layer);

/* Returns the name of an operation.
 * @param operation  Any value.
 * @return A static string such as "read" or "open", or null if `operation` is out of range. */
const char *dlog_operation_name(enum dlog_operation operation);

#ifdef __cplusplus
}
#endif

#endif
