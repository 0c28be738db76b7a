#include "darshan-util/output/report/json-trace.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/output/report/json-values.h"

/* Returns a flat array with seven integers for each rectangle. decodeRects in trace-plot.js reads it. */
static json_t *encode_rects(const struct trace_plot *plot, enum dlog_direction direction)
{
    json_t *array = json_array();
    for (const struct plot_rect *rect = plot->rects; rect < plot->rects + plot->rect_count; rect++) {
        if (plot_rect_get_direction(rect) != direction)
            continue;
        int64_t fields[] = {
            rect->start, rect->end - rect->start, rect->start_offset, rect->end_offset - rect->start_offset,
            rect->bytes, rect->call_count,        rect->rank};
        for (size_t i = 0; i < DLOG_ARRAY_LENGTH(fields); i++)
            array = append_element(array, json_integer(fields[i]));
    }
    return array;
}

static json_t *encode_plot(const struct trace_plot *plot)
{
    json_t *object = set_string(json_object(), "name", plot->name);
    object = set_string(object, "layer", dlog_layer_name(plot->layer));
    object = set_integer(object, "calls", plot->call_count);
    object = set_real(object, "rank_seconds", plot->rank_seconds);
    return set_read_write_members(object, encode_rects(plot, DLOG_READ), encode_rects(plot, DLOG_WRITE));
}

static json_t *encode_phase(const struct trace_phase *phase)
{
    json_t *object = set_real(json_object(), "start", phase->start * 1e-6);
    object = set_real(object, "seconds", (phase->end - phase->start) * 1e-6);
    return set_transfer_counts(set_byte_counts(object, phase->bytes), phase->transfers);
}

json_t *encode_trace(const struct analysis_trace *trace)
{
    static const char *const kind_names[] = {NULL, "dxt", "exact", "pattern"};
    if (!trace)
        return json_null();
    json_t *phases = json_array(), *plots = json_array();
    for (size_t i = 0; i < trace->phase_count; i++)
        phases = append_element(phases, encode_phase(&trace->phases[i]));
    for (size_t i = 0; i < trace->plot_count; i++)
        plots = append_element(plots, encode_plot(&trace->plots[i]));
    json_t *object = set_string(json_object(), "kind", kind_names[trace->kind]);
    object = set_integer(object, "events", trace->event_count);
    object = set_integer(object, "lost", trace->dropped_event_count);
    object = set_member(object, "cut", json_boolean(trace->is_truncated));
    object = set_member(object, "phases", phases);
    object = set_member(object, "plots", plots);
    return set_integer(object, "omitted_plots", trace->omitted_plot_count);
}
