/* libFuzzer target for the content of an EXACT or PATTERN section. The first input byte selects the section,
 * the rank to read, and the number of ranks to extrapolate to. */
#include "darshan-util/include/darshan-events.h"
#include "darshan-util/transform/load-log.h"

#include <stdlib.h>

enum { RANK_COUNT = 6, MAX_EVENTS = 5000 /* limits the iterations of a corrupt loop count */ };

static void read_events(struct dlog_reader *log, int64_t rank, int64_t nprocs)
{
    char error[DLOG_ERROR_SIZE];
    struct dlog_events *events = dlog_events_open(log, rank, nprocs, error);
    const struct dlog_event *event;
    for (int i = 0;
         events && !dlog_events_lack_posix(events) && i < MAX_EVENTS && (event = dlog_events_next(events));
         i++)
        if (event->rank < 0 || event->rank >= nprocs || !dlog_layer_name(event->layer) ||
            !dlog_layer_name(event->parent_layer) || !dlog_operation_name(event->operation))
            abort();
    dlog_events_close(events);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct dlog_writer writer;
    struct dlog_builder builder = {0};
    char error[DLOG_ERROR_SIZE];
    if (!size)
        return 0;
    dlog_writer_open(&writer, "fuzzed.darshan", 0600);
    dlog_writer_put_job(&writer, &(struct dlog_job){.start_ns = 1, .end_ns = 2, .nprocs = RANK_COUNT});
    dlog_writer_begin_region(&writer, DLOG_EXACT + *data % 2);
    dlog_writer_put_incompressible_chunk(&writer, data + 1, size - 1);
    struct dlog_reader *log = dlog_writer_publish(&writer, DLOG_IF_EXISTS_REPLACE)
                                  ? NULL
                                  : dlog_reader_open("fuzzed.darshan", error);
    if (!log)
        abort();
    read_events(log, DLOG_EVERY_RANK, RANK_COUNT);
    read_events(log, *data / 2 % 8 - 1, 1 + (*data / 16 ^ 12));
    dlog_load_log(&builder, log);
    dlog_builder_free(&builder);
    dlog_reader_close(log);
    return 0;
}
