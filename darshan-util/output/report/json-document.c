#include "darshan-util/output/report/json-document.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/base/utf8.h"
#include "darshan-log/format/module-table.h"
#include "darshan-util/output/report/comparison.h"
#include "darshan-util/output/report/json-layers.h"
#include "darshan-util/output/report/json-lists.h"
#include "darshan-util/output/report/json-trace.h"
#include "darshan-util/output/report/json-values.h"

#include <stdlib.h>
#include <string.h>

enum { SCHEMA_VERSION = 1, MAX_RANK_GROUPS = 256 };

/* Encoded sizes in bytes, chosen to keep the HTML page under 5 MB. The budget of the lists is that of the
 * document minus the sizes of the heat maps and the trace, clamped to the lists' minimum and maximum. */
enum {
    DOCUMENT_BUDGET = 4400000,
    MIN_LISTS_BUDGET = 200000,
    MAX_LISTS_BUDGET = 2400000,
    HEATMAP_CELL_SIZE = 13,
    PLOT_RECT_SIZE = 60,
};

/* Returns JSON null if the time is unknown. */
static json_t *encode_date(int64_t nanoseconds)
{
    time_t seconds = nanoseconds / DLOG_NS_PER_SECOND;
    struct tm utc;
    char text[32];
    bool is_known = seconds > 0 && gmtime_r(&seconds, &utc) && strftime(text, sizeof text, "%FT%TZ", &utc);
    return encode_string(is_known ? text : NULL);
}

static json_t *encode_job_metadata(const struct dlog_job *job)
{
    json_t *object = json_object();
    char lines[4 * sizeof job->metadata], *next_line;
    dlog_copy_as_valid_utf8(lines, sizeof lines, job->metadata, strlen(job->metadata), "");
    for (char *line = strtok_r(lines, "\n", &next_line); line; line = strtok_r(NULL, "\n", &next_line)) {
        const char *key = strsep(&line, "=");
        object = set_string(object, key, line ? line : "");
    }
    return object;
}

static json_t *encode_job(const struct analysis *analysis)
{
    const struct dlog_job *job = &analysis->job;
    char program[sizeof job->command];
    *(char *)mempcpy(program, job->command, strcspn(job->command, " ")) = '\0';
    json_t *object =
        set_string(json_object(), "program", *basename(program) ? basename(program) : "(unknown program)");
    object = set_string(object, "command", job->command);
    object = set_integer(object, "id", job->jobid);
    object = set_integer(object, "uid", job->uid);
    object = set_integer(object, "ranks", job->nprocs);
    object = set_member(object, "mpi", json_boolean(analysis->mpi));
    object = set_member(object, "start", encode_date(job->start_ns));
    object = set_member(object, "end", encode_date(job->end_ns));
    object = set_real(object, "run_seconds", analysis->run_seconds);
    return set_member(object, "metadata", encode_job_metadata(job));
}

static json_t *encode_log_info(const struct report *report)
{
    json_t *modules = json_array();
    for (int id = 0; id < DLOG_REGIONS; id++) {
        const struct analysis_region *region = &report->analysis->regions[id];
        if (region->present || region->partial)
            modules = append_element(modules,
                                     json_pack("{ss sI sI sb}", "name", dlog_modules[id].name, "version",
                                               (json_int_t)region->version, "stored_bytes",
                                               (json_int_t)region->stored_bytes, "partial", region->partial));
    }
    json_t *object = set_string(json_object(), "name", report->log_name);
    object = set_string(object, "format", report->analysis->format);
    return set_member(object, "modules", modules);
}

static json_t *encode_io_totals(const struct analysis *analysis)
{
    json_t *streams =
        set_real(set_byte_counts(json_object(), analysis->stream_bytes), "seconds", analysis->stream_seconds);
    json_t *object = set_real(json_object(), "seconds", analysis->io_seconds);
    object = set_real(object, "share", analysis_get_run_fraction(analysis, analysis->io_seconds));
    object = set_byte_counts(object, analysis->bytes);
    object = set_real(object, "bytes_per_second",
                      analysis_compute_bandwidth(analysis->bytes, analysis->io_seconds));
    object = set_integer(object, "files", analysis->regular_file_count);
    object = set_integer(object, "folded", analysis->evicted_record_count);
    object = set_member(object, "rank_seconds", encode_operation_seconds(analysis->rank_seconds));
    object = set_member(object, "streams", streams);
    return set_string(object, "why_negligible", analysis->why_negligible);
}

static json_t *encode_finding(const struct analysis *analysis, const struct analysis_finding *finding)
{
    json_t *files = json_array();
    for (int i = 0; i < ANALYSIS_MAX_LISTED && finding->files[i]; i++)
        files = append_element(files, encode_string(finding->files[i]->name));
    json_t *object =
        json_pack("{ss ss sf sf ss ss}", "kind", finding->kind, "title", finding->title, "seconds",
                  finding->seconds, "share", analysis_get_run_fraction(analysis, finding->seconds),
                  "evidence", finding->evidence, "advice", finding->advice);
    object = set_member(object, "files", files);
    object = set_integer(object, "file_count", finding->file_count);
    object = set_member(object, "ranks", encode_integer_array(finding->ranks, finding->listed_rank_count));
    return set_integer(object, "rank_count", finding->rank_count);
}

static json_t *encode_findings(const struct analysis *analysis)
{
    json_t *array = json_array();
    for (size_t i = 0; i < analysis->finding_count; i++)
        array = append_element(array, encode_finding(analysis, &analysis->findings[i]));
    return array;
}

static json_t *encode_coverage_warnings(const struct analysis *analysis)
{
    json_t *array = json_array();
    for (size_t i = 0; i < analysis->warning_count; i++) {
        json_t *object = set_string(json_object(), "kind", analysis->warnings[i].kind);
        array = append_element(array, set_string(object, "text", analysis->warnings[i].text));
    }
    return array;
}

/* Encodes the mean and maximum I/O time of groups of adjacent ranks. */
static json_t *encode_rank_groups(const struct analysis *analysis)
{
    int64_t nprocs = analysis->job.nprocs, group_size = (nprocs + MAX_RANK_GROUPS - 1) / MAX_RANK_GROUPS;
    double sums[MAX_RANK_GROUPS] = {0}, maxima[MAX_RANK_GROUPS] = {0};
    for (size_t i = 0; i < analysis->rank_count; i++) {
        const struct analysis_rank *rank = analysis->ranks[i];
        int64_t group = min_int64(rank->rank, nprocs - 1) / group_size;
        sums[group] += rank->seconds;
        maxima[group] = max_double(maxima[group], rank->seconds);
    }
    json_t *array = json_array();
    for (int64_t group = 0, first_rank = 0; first_rank < nprocs; group++, first_rank += group_size) {
        int64_t rank_count = min_int64(group_size, nprocs - first_rank);
        json_t *object = set_integer(json_object(), "first", first_rank);
        object = set_integer(object, "last", first_rank + rank_count - 1);
        object = set_real(object, "mean_seconds", analysis->common_rank_seconds + sums[group] / rank_count);
        array = append_element(
            array, set_real(object, "max_seconds", analysis->common_rank_seconds + maxima[group]));
    }
    return array;
}

static json_t *encode_timeline(const struct analysis_timeline *timeline)
{
    if (timeline->empty)
        return json_null();
    int column_count = timeline->axis.column_count;
    json_t *object =
        set_read_write_members(json_object(), encode_integer_array(timeline->bytes[DLOG_READ], column_count),
                               encode_integer_array(timeline->bytes[DLOG_WRITE], column_count));
    object = set_real(object, "column_seconds", timeline->axis.column_seconds);
    return set_member(object, "estimated", json_boolean(timeline->estimated));
}

/* Omits the trailing zeros of each row. Adds the number of encoded cells to `*cell_count`. */
static json_t *encode_heatmap_rows(const struct analysis_heatmap *heatmap, int direction, int column_count,
                                   size_t *cell_count)
{
    json_t *rows = json_array();
    for (int row = 0; row < heatmap->row_count; row++) {
        int length = column_count;
        while (length > 0 && heatmap->cells[row][direction][length - 1] == 0)
            length--;
        rows = append_element(rows, encode_integer_array(heatmap->cells[row][direction], length));
        *cell_count += length;
    }
    return rows;
}

static json_t *encode_heatmaps(const struct analysis *analysis, size_t *cell_count)
{
    json_t *array = json_array();
    int column_count = analysis->heatmap_axis.column_count;
    for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++) {
        const struct analysis_heatmap *heatmap = &analysis->heatmaps[layer];
        if (!heatmap->row_count)
            continue;
        json_t *object =
            json_pack("{ss sb sI si sf}", "layer", dlog_io_layers[layer].name, "from_trace",
                      heatmap->from_trace, "ranks_per_row", (json_int_t)heatmap->ranks_per_row, "columns",
                      column_count, "column_seconds", analysis->heatmap_axis.column_seconds);
        object =
            set_member(object, "read", encode_heatmap_rows(heatmap, DLOG_READ, column_count, cell_count));
        object =
            set_member(object, "write", encode_heatmap_rows(heatmap, DLOG_WRITE, column_count, cell_count));
        array = append_element(array, object);
    }
    return array;
}

static json_t *encode_change_list(const struct change_list *list)
{
    static const char *const unit_names[] = {[UNIT_SECONDS] = "seconds",
                                             [UNIT_BYTES] = "bytes",
                                             [UNIT_COUNT] = "count",
                                             [UNIT_FRACTION] = "share",
                                             [UNIT_BANDWIDTH] = "rate"};
    static const char *const preference_names[] = {[LOWER_IS_BETTER] = "less", [HIGHER_IS_BETTER] = "more"};
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const struct change *change = &list->items[i];
        json_t *object = set_string(json_object(), "name", change->name);
        if (change->title)
            object = set_string(object, "title", change->title);
        object = set_string(object, "unit", unit_names[change->unit]);
        object = set_string(object, "better", preference_names[change->preference]);
        if (change->unit == UNIT_BYTES || change->unit == UNIT_COUNT)
            object = set_integer(set_integer(object, "before", change->baseline_value), "after",
                                 change->current_value);
        else
            object =
                set_real(set_real(object, "before", change->baseline_value), "after", change->current_value);
        array = append_element(array, object);
    }
    return array;
}

static json_t *encode_comparison(const struct report *report)
{
    if (!report->baseline)
        return json_null();
    struct comparison comparison;
    json_t *object = NULL;
    if (comparison_init(&comparison, report->baseline, report->analysis)) {
        object = set_string(json_object(), "log", report->baseline_log_name);
        object = set_member(object, "gaps", encode_coverage_warnings(report->baseline));
        object = set_member(object, "measures", encode_change_list(&comparison.metrics));
        object = set_member(object, "findings", encode_change_list(&comparison.findings));
        object = set_member(object, "files", encode_change_list(&comparison.files));
    }
    comparison_free(&comparison);
    return object;
}

static size_t compute_lists_budget(const struct analysis *analysis, size_t heatmap_cell_count)
{
    size_t rect_count = analysis->trace ? analysis->trace->total_rect_count : 0;
    int64_t budget =
        DOCUMENT_BUDGET - (int64_t)(heatmap_cell_count * HEATMAP_CELL_SIZE + rect_count * PLOT_RECT_SIZE);
    return DLOG_CLAMP(budget, MIN_LISTS_BUDGET, MAX_LISTS_BUDGET);
}

static json_t *encode_document(const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    size_t heatmap_cell_count = 0;
    json_t *document = json_pack("{si ss}", "schema", SCHEMA_VERSION, "producer", PACKAGE_STRING);
    document = set_member(document, "log", encode_log_info(report));
    document = set_member(document, "job", encode_job(analysis));
    document = set_member(document, "io", encode_io_totals(analysis));
    document = set_member(document, "findings", encode_findings(analysis));
    document = set_member(document, "gaps", encode_coverage_warnings(analysis));
    document = set_member(document, "against", encode_comparison(report));
    document = set_layer_members(document, analysis);
    document = set_member(document, "ranks", encode_rank_groups(analysis));
    document = set_member(document, "timeline", encode_timeline(&analysis->timeline));
    document = set_member(document, "heatmaps", encode_heatmaps(analysis, &heatmap_cell_count));
    document = set_member(document, "trace", encode_trace(analysis->trace));
    return set_list_members(document, report, compute_lists_budget(analysis, heatmap_cell_count));
}

char *report_format_json(const struct report *report)
{
    json_t *document = encode_document(report);
    char *text =
        document ? json_dumps(document, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9)) : NULL;
    json_decref(document);
    return text;
}

bool report_write_json(FILE *file, const struct report *report)
{
    char *text = report_format_json(report);
    bool succeeded = text && fputs(text, file) != EOF && fputc('\n', file) != EOF;
    free(text);
    return succeeded;
}
