#include "darshan-util/output/report/terminal.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-util/output/report/comparison.h"
#include "darshan-util/support/escape.h"
#include "darshan-util/support/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Default list lengths. */
enum { DETAILED_FINDING_COUNT = 3, LISTED_FILE_COUNT = 4, LISTED_PATH_GROUP_COUNT = 2 };

/* Widths and positions, in columns. */
enum { MAX_TIMELINE_WIDTH = 70, INDENT = 3, PATH_COLUMN = 33, CHANGE_NAME_COLUMN = 46 };

static size_t limit_list_length(const struct report *report, size_t count, size_t default_limit)
{
    return MIN(count, report->max_list_length ? report->max_list_length : default_limit);
}

static void print_job_header(const struct terminal *terminal, const struct analysis *analysis)
{
    const struct dlog_job *job = &analysis->job;
    time_t start_time = job->start_ns / DLOG_NS_PER_SECOND;
    struct tm utc;
    char date[64] = "";
    if (start_time > 0 && gmtime_r(&start_time, &utc))
        strftime(date, sizeof date, ", started %F %R UTC", &utc);
    terminal_set_attribute(terminal, BOLD);
    terminal_print_abbreviated(terminal, job->command, terminal->style.width);
    terminal_set_attribute(terminal, PLAIN);
    terminal_print_styled(terminal, FAINT, "\nJob %" PRId64 ", %s %s%s", job->jobid,
                          FORMAT_COUNT(job->nprocs), analysis_get_rank_noun(analysis, job->nprocs), date);
    fputs("\n\n", terminal->file);
}

static void print_io_totals(const struct terminal *terminal, const struct analysis *analysis)
{
    terminal_print_styled(terminal, BOLD, "I/O took %s of the run time",
                          FORMAT_PERCENT(analysis_get_run_fraction(analysis, analysis->io_seconds)));
    fprintf(terminal->file, ": %s of %s.\n", FORMAT_SECONDS(analysis->io_seconds),
            FORMAT_SECONDS(analysis->run_seconds));
    fprintf(terminal->file, "Read %s and wrote %s in %s%s file%s, at a bandwidth of %s/s.\n",
            FORMAT_BYTES(analysis->bytes[DLOG_READ]), FORMAT_BYTES(analysis->bytes[DLOG_WRITE]),
            analysis->evicted_record_count ? "over " : "", FORMAT_COUNT(analysis->regular_file_count),
            get_plural_suffix(analysis->regular_file_count),
            FORMAT_BYTES(analysis_compute_bandwidth(analysis->bytes, analysis->io_seconds)));
}

static void print_time_breakdown(const struct terminal *terminal, const struct analysis *analysis)
{
    const double *seconds = analysis->rank_seconds;
    double total_seconds = analysis_sum_seconds(seconds);
    char text[256 + DLOG_IO_LAYER_COUNT * (sizeof dlog_io_layers->name + sizeof "  100%,")];
    if (total_seconds > 0) {
        int length = sprintf(
            text,
            "I/O time by operation: read %.0f%%, write %.0f%%, metadata %.0f%%. Exclusive time by layer:",
            100 * seconds[DLOG_READ] / total_seconds, 100 * seconds[DLOG_WRITE] / total_seconds,
            100 * seconds[ANALYSIS_META] / total_seconds);
        for (int layer = 0; layer < DLOG_IO_LAYER_COUNT; layer++) {
            double layer_seconds = analysis->layers[layer].exclusive_rank_seconds;
            if (layer_seconds >= 0.005 * total_seconds)
                length +=
                    snprintf(text + length, sizeof text - length, " %s %.0f%%,", dlog_io_layers[layer].name,
                             min_double(100, 100 * layer_seconds / total_seconds));
        }
        text[length - 1] = '.';
        terminal_print_wrapped(terminal, text, 0, 0);
    }
    if (sum_read_write(analysis->stream_bytes) > 0) {
        snprintf(text, sizeof text, "Excluded from the totals: %s and %s on stdin, stdout and stderr.",
                 FORMAT_BYTES(sum_read_write(analysis->stream_bytes)),
                 FORMAT_SECONDS(analysis->stream_seconds));
        terminal_print_wrapped(terminal, text, 0, 0);
    }
}

static void print_coverage_warnings(const struct terminal *terminal, const struct analysis *analysis,
                                    const char *label)
{
    for (size_t i = 0; i < analysis->warning_count; i++) {
        terminal_print_styled(terminal, YELLOW, "%s", label);
        terminal_print_wrapped(terminal, analysis->warnings[i].text, strlen(label), INDENT);
    }
}

static void print_timeline(const struct terminal *terminal, const struct analysis_timeline *timeline)
{
    static const char *const bar_glyphs[2][9] = {{" ", ".", ":", "-", "=", "+", "*", "%", "#"},
                                                 {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    int width = MIN(terminal->style.width - 28, MAX_TIMELINE_WIDTH),
        column_count = timeline->axis.column_count;
    double bandwidths[2][MAX_TIMELINE_WIDTH] = {0}, peaks[2] = {0};
    double duration = column_count * timeline->axis.column_seconds;
    if (timeline->empty || column_count < 2)
        return;
    /* Resample the columns to `width` characters, in steps that divide both a column and a character evenly.
     */
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++)
        for (int step = 0; step < width * column_count; step++) {
            double *bandwidth = &bandwidths[direction][step / column_count];
            int column = step / width;
            *bandwidth += timeline->bytes[direction][column] / duration;
            peaks[direction] = max_double(peaks[direction], *bandwidth);
        }
    fputc('\n', terminal->file);
    for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++) {
        if (peaks[direction] == 0)
            continue;
        fputs(direction == DLOG_READ ? "read   " : "write  ", terminal->file);
        terminal_set_attribute(terminal, direction == DLOG_READ ? BLUE : MAGENTA);
        for (int i = 0; i < width; i++) {
            double bandwidth = bandwidths[direction][i];
            int height = (bandwidth > 0) + (int)(7.99 * bandwidth / peaks[direction]);
            fputs(bar_glyphs[terminal->style.unicode][height], terminal->file);
        }
        terminal_set_attribute(terminal, PLAIN);
        fprintf(terminal->file, "  peak %s/s\n", FORMAT_BYTES(peaks[direction]));
    }
    terminal_print_styled(terminal, FAINT, "       0%*s%s", width - 1, FORMAT_SECONDS(duration),
                          timeline->estimated ? "  estimated" : "");
    fputc('\n', terminal->file);
}

static void print_finding_title(const struct terminal *terminal, const struct analysis *analysis,
                                size_t index)
{
    const struct analysis_finding *finding = &analysis->findings[index];
    char time_lost[3 * UNITS_BUFFER_SIZE];
    int column = fprintf(terminal->file, "%zu. ", index + 1);
    column += snprintf(time_lost, sizeof time_lost, "%s (%s) ", FORMAT_SECONDS(finding->seconds),
                       FORMAT_PERCENT(analysis_get_run_fraction(analysis, finding->seconds)));
    terminal_print_styled(terminal, RED, "%s", time_lost);
    terminal_set_attribute(terminal, BOLD);
    terminal_print_wrapped(terminal, finding->title, column, INDENT);
    terminal_set_attribute(terminal, PLAIN);
}

/* Returns null unless exactly one process has this rank. */
static const struct analysis_process *find_sole_process(const struct analysis *analysis, int64_t rank)
{
    const struct analysis_process *match = NULL;
    for (size_t i = 0; i < analysis->process_count; i++) {
        if (analysis->processes[i]->record[DLOG_RANK].i != rank)
            continue;
        if (match)
            return NULL;
        match = analysis->processes[i];
    }
    return match;
}

/* Prints the most affected file and rank. In a job without MPI, a process is identified by its PID if the log
 * has it. */
static void print_finding_location(const struct terminal *terminal, const struct analysis *analysis,
                                   const struct analysis_finding *finding)
{
    char suffix[256] = "";
    int length = 0;
    int64_t nprocs = analysis->job.nprocs;
    if (finding->file_count > 1)
        length += sprintf(suffix, " and %s more", FORMAT_COUNT(finding->file_count - 1));
    if (nprocs > 1 && finding->rank_count == nprocs) {
        length += sprintf(suffix + length, "; all %s", analysis_get_rank_noun(analysis, nprocs));
    } else if (nprocs > 1 && finding->listed_rank_count) {
        const struct analysis_process *process =
            analysis->mpi ? NULL : find_sole_process(analysis, finding->ranks[0]);
        length +=
            sprintf(suffix + length, "; %s %" PRId64, process ? "PID" : analysis_get_rank_noun(analysis, 1),
                    process ? process->record[PROCESS_PID].i : finding->ranks[0]);
        if (finding->rank_count > 1)
            length += sprintf(suffix + length, " and %s more", FORMAT_COUNT(finding->rank_count - 1));
    }
    int path_width = terminal->style.width - INDENT - (int)strlen("Where: ") - length;
    terminal_print_styled(terminal, FAINT, "%*sWhere: ", INDENT, "");
    terminal_print_abbreviated(terminal, finding->files[0]->name, MAX(path_width, 24));
    fprintf(terminal->file, "%s\n", suffix);
}

static void print_finding_advice(const struct terminal *terminal, const struct analysis_finding *finding)
{
    terminal_print_styled(terminal, GREEN, "%*sChange: ", INDENT, "");
    terminal_print_wrapped(terminal, finding->advice, INDENT + strlen("Change: "), INDENT);
}

static void print_findings(const struct terminal *terminal, const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    fputc('\n', terminal->file);
    if (!analysis->finding_count)
        terminal_print_wrapped(
            terminal,
            analysis->why_negligible ?: "No known I/O anti-pattern costs this job significant time.", 0, 0);
    size_t detailed_count = limit_list_length(report, analysis->finding_count, DETAILED_FINDING_COUNT);
    for (size_t i = 0; i < analysis->finding_count; i++) {
        print_finding_title(terminal, analysis, i);
        if (i >= detailed_count)
            continue;
        fprintf(terminal->file, "%*s", INDENT, "");
        terminal_print_wrapped(terminal, analysis->findings[i].evidence, INDENT, INDENT);
        print_finding_location(terminal, analysis, &analysis->findings[i]);
        print_finding_advice(terminal, &analysis->findings[i]);
    }
    if (detailed_count < analysis->finding_count) {
        terminal_print_styled(terminal, FAINT, "%*sUse --top %zu to show the details of all findings.",
                              INDENT, "", analysis->finding_count);
        fputc('\n', terminal->file);
    }
}

/* `file_system_type` may be null. */
static void print_path_row(const struct terminal *terminal, double seconds, const int64_t bytes[2],
                           const char *path, const char *file_system_type)
{
    fprintf(terminal->file, "%9s %10s %10s  ", FORMAT_SECONDS(seconds),
            bytes[DLOG_READ] ? FORMAT_BYTES(bytes[DLOG_READ]) : "-",
            bytes[DLOG_WRITE] ? FORMAT_BYTES(bytes[DLOG_WRITE]) : "-");
    terminal_print_abbreviated(terminal, path, terminal->style.width - PATH_COLUMN);
    if (file_system_type && *file_system_type) {
        fputs(" (", terminal->file);
        terminal_print_abbreviated(terminal, file_system_type, 24);
        fputc(')', terminal->file);
    }
    fputc('\n', terminal->file);
}

static void print_list_heading(const struct terminal *terminal, const char *column_titles, const char *title,
                               size_t listed_count, size_t total_count)
{
    terminal_print_styled(terminal, FAINT, "%*s%s", PATH_COLUMN, column_titles, title);
    if (listed_count < total_count)
        terminal_print_styled(terminal, FAINT, ", %zu of %s", listed_count, FORMAT_COUNT(total_count));
    fputc('\n', terminal->file);
}

static void print_path_groups(const struct terminal *terminal, const struct report *report, const char *title,
                              struct analysis_path_group *const *groups, size_t count)
{
    size_t listed_count = limit_list_length(report, count, LISTED_PATH_GROUP_COUNT);
    print_list_heading(terminal, "", title, listed_count, count);
    for (size_t i = 0; i < listed_count; i++)
        print_path_row(terminal, groups[i]->seconds, groups[i]->bytes, groups[i]->path, groups[i]->type);
}

static bool is_listed_as_file(const struct analysis_file *file)
{
    return file->kind == ANALYSIS_FILE || file->kind == ANALYSIS_AGGREGATE;
}

static void print_path_lists(const struct terminal *terminal, const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    if (!analysis->directory_count)
        return;
    size_t file_count = 0;
    for (size_t i = 0; i < analysis->file_count; i++)
        file_count += is_listed_as_file(analysis->files[i]);
    size_t remaining_count = limit_list_length(report, file_count, LISTED_FILE_COUNT);
    fputc('\n', terminal->file);
    print_list_heading(terminal, "I/O time       Read    Written  ", "Files", remaining_count, file_count);
    for (struct analysis_file *const *file = analysis->files; remaining_count > 0; file++)
        if (is_listed_as_file(*file)) {
            print_path_row(terminal, (*file)->seconds, (*file)->bytes, (*file)->name, NULL);
            remaining_count--;
        }
    print_path_groups(terminal, report, "Directories", analysis->directories, analysis->directory_count);
    print_path_groups(terminal, report, "File systems", analysis->file_systems, analysis->file_system_count);
}

static void print_quantity(const struct terminal *terminal, enum change_unit unit, double value)
{
    const char *text = unit == UNIT_SECONDS    ? FORMAT_SECONDS(value)
                       : unit == UNIT_COUNT    ? FORMAT_COUNT(value)
                       : unit == UNIT_FRACTION ? FORMAT_PERCENT(value)
                                               : FORMAT_BYTES(value);
    fprintf(terminal->file, unit == UNIT_BANDWIDTH ? "%10s/s " : "%12s ", text);
}

static void print_change(const struct terminal *terminal, const struct change *change)
{
    double quotient = change->baseline_value > 0 ? change->current_value / change->baseline_value : INFINITY;
    bool increased = quotient > 1,
         is_significant = change->preference != NO_PREFERENCE && fabs(quotient - 1) >= 0.05;
    double factor = increased || quotient == 0 ? quotient : 1 / quotient;
    char text[UNITS_BUFFER_SIZE + 16];
    if (quotient == 1 || quotient == 0 || isinf(quotient))
        snprintf(text, sizeof text, "%s", quotient == 1 ? "unchanged" : increased ? "new" : "eliminated");
    else if (factor >= 2)
        snprintf(text, sizeof text, "%.*f times %s", factor < 99.95, factor, increased ? "more" : "less");
    else
        snprintf(text, sizeof text, "%s %s", FORMAT_PERCENT(fabs(quotient - 1)), increased ? "more" : "less");
    print_quantity(terminal, change->unit, change->baseline_value);
    print_quantity(terminal, change->unit, change->current_value);
    bool is_improvement = increased == (change->preference == HIGHER_IS_BETTER);
    terminal_print_styled(terminal, !is_significant ? PLAIN : is_improvement ? GREEN : RED, "%18s  ", text);
    if (change->title) {
        terminal_print_wrapped(terminal, change->title, CHANGE_NAME_COLUMN, CHANGE_NAME_COLUMN);
    } else {
        terminal_print_abbreviated(terminal, change->name, terminal->style.width - CHANGE_NAME_COLUMN);
        fputc('\n', terminal->file);
    }
}

static void print_change_list(const struct terminal *terminal, const char *title,
                              const struct change *changes, size_t count)
{
    if (!count)
        return;
    terminal_print_styled(terminal, FAINT, "\n%12s %12s %18s  %s", "Baseline", "This run", "Change", title);
    fputc('\n', terminal->file);
    for (size_t i = 0; i < count; i++)
        print_change(terminal, &changes[i]);
}

static bool print_comparison(const struct terminal *terminal, const struct report *report)
{
    struct comparison comparison;
    bool succeeded = comparison_init(&comparison, report->baseline, report->analysis);
    if (succeeded) {
        fputs("Baseline: ", terminal->file);
        dlog_write_escaped(report->baseline_log_name, terminal->file);
        fputc('\n', terminal->file);
        print_coverage_warnings(terminal, report->baseline, "Missing in baseline: ");
        print_coverage_warnings(terminal, report->analysis, "Missing in this run: ");
        print_change_list(terminal, "Metric", comparison.metrics.items, comparison.metrics.count);
        print_change_list(terminal, "Finding", comparison.findings.items, comparison.findings.count);
        print_change_list(terminal, "I/O time of file", comparison.files.items,
                          limit_list_length(report, comparison.files.count, LISTED_FILE_COUNT));
    }
    comparison_free(&comparison);
    return succeeded;
}

bool report_print_text(FILE *file, const struct report *report, struct terminal_style style)
{
    const struct terminal terminal = {file, style};
    print_job_header(&terminal, report->analysis);
    if (report->baseline)
        return print_comparison(&terminal, report);
    print_io_totals(&terminal, report->analysis);
    print_time_breakdown(&terminal, report->analysis);
    print_coverage_warnings(&terminal, report->analysis, "Missing: ");
    print_timeline(&terminal, &report->analysis->timeline);
    print_findings(&terminal, report);
    print_path_lists(&terminal, report);
    return true;
}

void report_print_summary(FILE *file, const struct report *report, struct terminal_style style)
{
    const struct terminal terminal = {file, style};
    const struct analysis *analysis = report->analysis;
    print_io_totals(&terminal, analysis);
    print_coverage_warnings(&terminal, analysis, "Missing: ");
    if (analysis->why_negligible)
        terminal_print_wrapped(&terminal, analysis->why_negligible, 0, 0);
    for (size_t i = 0; i < analysis->finding_count && i < DETAILED_FINDING_COUNT; i++) {
        print_finding_title(&terminal, analysis, i);
        if (i == 0) {
            print_finding_location(&terminal, analysis, &analysis->findings[i]);
            print_finding_advice(&terminal, &analysis->findings[i]);
        }
    }
    if (analysis->finding_count)
        fputs("Run `darshan report` on the log for the evidence and the full report.\n", file);
}
