#include "darshan-util/replay/bandwidth-table.h"

#include "darshan-util/support/units.h"

#include <string.h>

static void print_time_and_bandwidth(FILE *stream, double bytes, double seconds)
{
    char bandwidth[UNITS_BUFFER_SIZE + 2] = "";
    if (bytes > 0 && seconds > 0)
        stpcpy(stpcpy(bandwidth, FORMAT_BYTES(bytes / seconds)), "/s");
    fprintf(stream, " %10s %12s", FORMAT_SECONDS(seconds), bandwidth);
}

void replay_print_bandwidth_table(const struct replay *replay, const struct replay_totals *original)
{
    static const char category_names[REPLAY_CATEGORY_COUNT][8] = {"read", "write", "other"};
    FILE *stream = replay->options->summary_stream;
    const struct replay_totals *totals = &replay->plan.totals;
    fprintf(stream, "\n%-8s %13s %10s %23s %23s\n", "", "calls", "bytes", "replay", "original");
    for (int category = 0; category < REPLAY_CATEGORY_COUNT; category++) {
        bool is_transfer = category != REPLAY_OTHER;
        if (!totals->call_counts[category])
            continue;
        fprintf(stream, "%-8s %13s %10s", category_names[category],
                FORMAT_COUNT(totals->call_counts[category]),
                is_transfer ? FORMAT_BYTES(totals->bytes[category]) : "");
        print_time_and_bandwidth(stream, is_transfer ? totals->bytes[category] : 0,
                                 replay->seconds[category]);
        if (is_transfer)
            print_time_and_bandwidth(stream, original->bytes[category], original->seconds[category]);
        else
            fprintf(stream, " %10s", FORMAT_SECONDS(original->seconds[category]));
        fputc('\n', stream);
    }
    fprintf(stream, "%-33s %10s %23s\n\n", "elapsed time", FORMAT_SECONDS(replay->elapsed_seconds),
            FORMAT_SECONDS(original->end_time - original->start_time));
    int64_t original_rank_count = dlog_reader_job(replay->log)->nprocs;
    if (original_rank_count > 1 || replay->plan.rank_count > 1)
        fprintf(stream, "Each time is the maximum over all processes. The original had %s rank%s.\n",
                FORMAT_COUNT(original_rank_count), get_plural_suffix(original_rank_count));
}
