#include "darshan-util/replay/plan-summary.h"

#include "darshan-log/format/layers.h"
#include "darshan-util/support/units.h"

static void report_incomplete_trace(const struct replay *replay)
{
    const struct dlog_message_handler *handler = replay->options->warning_handler;
    const struct replay_plan *plan = &replay->plan;
    if (plan->dropped_event_count)
        dlog_report_message(handler, "the trace is incomplete: %s events were dropped",
                            FORMAT_COUNT(plan->dropped_event_count));
    for (int layer = 0; replay->trace_kind == DLOG_DXT_TRACE && layer < DLOG_IO_LAYER_COUNT; layer++) {
        enum dlog_region region = dlog_io_layers[layer].dxt_region;
        if (region && dlog_reader_region(replay->log, region)->partial)
            dlog_report_message(handler, "the trace is incomplete: region %s is marked as partial",
                                dlog_region_name(region));
    }
    if (plan->incomplete_view_count)
        dlog_report_message(
            handler, "%s file views have more blocks than a trace can record, and are replayed as contiguous",
            FORMAT_COUNT(plan->incomplete_view_count));
}

void replay_print_plan_summary(const struct replay *replay, double free_bytes)
{
    FILE *stream = replay->options->summary_stream;
    const struct replay_plan *plan = &replay->plan;
    int64_t call_count = replay_count_calls(&plan->totals);
    int process_count = replay->communicator->size;
    fprintf(stream, "Replay of %s call%s by %s rank%s, at the %s layer, in %d process%s, ",
            FORMAT_COUNT(call_count), get_plural_suffix(call_count), FORMAT_COUNT(plan->rank_count),
            get_plural_suffix(plan->rank_count), replay_get_layer_name(replay->options), process_count,
            process_count == 1 ? "" : "es");
    if (replay->options->is_full_speed)
        fputs("at full speed.\n", stream);
    else
        fprintf(stream, "with the idle times of the original %s.\n",
                FORMAT_SECONDS(plan->totals.end_time - plan->totals.start_time));
    fprintf(stream, "It needs %s of space", FORMAT_BYTES(plan->required_bytes));
    if (plan->input_file_count)
        fprintf(stream, ", including %s in %s input file%s", FORMAT_BYTES(plan->input_bytes),
                FORMAT_COUNT(plan->input_file_count), get_plural_suffix(plan->input_file_count));
    fprintf(stream, ". %s is free.\n", FORMAT_BYTES(free_bytes));
    if (replay->trace_kind == DLOG_DXT_TRACE)
        fputs("DXT has only reads and writes; darshan run --trace records the other calls too.\n", stream);
    if (plan->skipped_call_count)
        fprintf(stream, "Skipped: %s call%s (failed calls, links, locks and unsupported operations).\n",
                FORMAT_COUNT(plan->skipped_call_count), get_plural_suffix(plan->skipped_call_count));
    report_incomplete_trace(replay);
    fflush(stream);
}
