/* usage: print-events LOG RANK_COUNT
 * Uses the installed library to print the transfers and views of a trace, extrapolated to RANK_COUNT ranks.
 */
#include <darshan-events.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    char error[DLOG_ERROR_SIZE] = "usage: print-events LOG RANK_COUNT";
    struct dlog_reader *log = argc == 3 ? dlog_reader_open(argv[1], error) : NULL;
    struct dlog_events *events = log ? dlog_events_open(log, DLOG_EVERY_RANK, atol(argv[2]), error) : NULL;
    if (!events)
        return fputs(error, stderr) >= 0;
    for (const struct dlog_event *event; (event = dlog_events_next(events));)
        if (event->operation <= DLOG_OP_WRITE || event->operation == DLOG_OP_VIEW)
            printf("%" PRId64 " %s %s %s %" PRId64 " %" PRId64 "\n", event->rank,
                   dlog_layer_name(event->layer), dlog_operation_name(event->operation),
                   dlog_events_name(events, event->file), event->offset, event->size);
    dlog_events_close(events);
    return dlog_reader_error(log) != NULL;
}
