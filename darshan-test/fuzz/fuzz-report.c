/* usage: fuzz-report SEED ITERATIONS
 * Writes well-formed logs with arbitrary counter values, formats each in every report format, and asserts the
 * report's invariants. Prints the kind of each finding. Build it with sanitizers. */
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/build/builder.h"
#include "darshan-util/analysis/analyze.h"
#include "darshan-util/include/darshan-reader.h"
#include "darshan-util/output/report/html.h"
#include "darshan-util/output/report/json-document.h"
#include "darshan-util/output/report/terminal.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PICK_RANDOM(array) (array)[lrand48() % DLOG_ARRAY_LENGTH(array)]

static const char *const record_names[] = {
    "/a/file",  "/a/<other files>",     "/a", "/", "", "<STDOUT>", "/a/file:/set",
    "relative", "/\xff\033[2J</script>"};

/* `extreme_percent` is the probability, in percent, of a negative, non-finite, very large or very small
 * value. */
static dlog_word generate_counter_value(enum dlog_merge_rule rule, long extreme_percent)
{
    static const int64_t extreme_integers[] = {-1, INT64_MIN, INT64_MAX, INT64_MAX / 2};
    static const double extreme_reals[] = {-1, NAN, INFINITY, 1e300, 1e-300, 9e14, 2e-12};
    bool is_extreme = lrand48() % 100 < extreme_percent;
    if (lrand48() % 3 == 0)
        return (dlog_word){0};
    if (dlog_is_real_rule(rule))
        return (dlog_word){.f = is_extreme ? PICK_RANDOM(extreme_reals) : drand48() * 10};
    return (dlog_word){is_extreme ? PICK_RANDOM(extreme_integers) : lrand48() >> lrand48() % 31};
}

static void add_random_record(struct dlog_builder *builder, long extreme_percent)
{
    enum dlog_region region = lrand48() % 4 ? lrand48() % DLOG_REGIONS : DLOG_POSIX + lrand48() % 2;
    const struct dlog_module *module = &dlog_modules[region];
    uint64_t id = dlog_builder_add_text(builder, lrand48() % 2 ? record_names[0] : PICK_RANDOM(record_names));
    int64_t rank = lrand48() % 3 ? lrand48() % builder->job.nprocs : DLOG_SHARED_RANK;
    dlog_word *record = module->word_count ? dlog_builder_allocate_record(builder, region, id, rank,
                                                                          dlog_get_record_size(module))
                                           : NULL;
    if (!record)
        return;
    record[DLOG_ID].u = id;
    record[DLOG_RANK].i = rank;
    for (uint32_t index = DLOG_FIRST_COUNTER; index < module->word_count; index++) {
        enum dlog_merge_rule rule = module->counters[index].rule;
        if (rule == DLOG_TEXT || rule == DLOG_REFERENCE)
            record[index].u = dlog_builder_add_text(builder, PICK_RANDOM(record_names));
        else
            record[index] = generate_counter_value(rule, extreme_percent);
    }
}

static void write_random_log(const char *path)
{
    static const int64_t rank_counts[] = {1, 2, 3, 1000, DLOG_MAX_RANKS};
    static const int64_t durations_ns[] = {0, 1, DLOG_NS_PER_SECOND, 100L * DLOG_NS_PER_SECOND};
    static struct dlog_builder builder;
    static struct dlog_writer writer;
    builder = (struct dlog_builder){
        .job = {0, DLOG_NS_PER_SECOND, DLOG_NS_PER_SECOND + PICK_RANDOM(durations_ns),
                PICK_RANDOM(rank_counts), 0, lrand48() & 0x206, "folded=3\nending=signal \xfe\n",
                "./job \x07", "\nlustre\t/a\next4\t/"}};
    long extreme_percent = lrand48() % 2 * (lrand48() % 40);
    for (long record_count = lrand48() % 60; record_count > 0; record_count--)
        add_random_record(&builder, extreme_percent);
    dlog_writer_open(&writer, path, 0600);
    dlog_builder_write_log(&builder, &writer);
    int error = dlog_writer_publish(&writer, DLOG_IF_EXISTS_REPLACE);
    assert(!error);
    dlog_builder_free(&builder);
}

/* Returns the analysis of the log at `path`. Also repeats it under a random memory limit, so that the
 * sanitizers check the cleanup after a failed allocation. */
static struct analysis *analyze_log_file(const char *path)
{
    char error[DLOG_ERROR_SIZE];
    struct dlog_reader *log = dlog_reader_open(path, error);
    assert(log);
    assert(!dlog_reader_error(log));
    struct analysis *analysis = analysis_create(log, ANALYSIS_WITH_TRACE);
    assert(analysis);
    analysis_free(
        analysis_create_with_limit(log, ANALYSIS_WITH_TRACE, lrand48() % (2 * analysis->arena.total_size)));
    dlog_reader_close(log);
    return analysis;
}

static void check_time_invariants(const struct analysis *analysis)
{
    assert(analysis->io_seconds >= 0);
    assert(analysis->io_seconds <= analysis->run_seconds);
    for (size_t i = 0; i < analysis->finding_count; i++) {
        assert(analysis->findings[i].seconds > 0);
        assert(analysis->findings[i].seconds <=
               (i ? analysis->findings[i - 1].seconds : analysis->io_seconds));
        puts(analysis->findings[i].kind);
    }
}

static void check_output_formats(const struct report *report)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    report_print_summary(file, report, (struct terminal_style){.width = 80});
    bool succeeded = report_print_text(file, report, (struct terminal_style){.width = 60 + lrand48() % 80}) &&
                     report_write_json(file, report) && fflush(file) == 0;
    assert(succeeded);
    assert(!strpbrk(text, "\033\a\xff\xfe"));
    assert(!strstr(text, "nan "));
    assert(!strstr(text, "inf "));
    succeeded = report_write_html(file, report);
    assert(succeeded);
    fclose(file);
    free(text);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    srand48(atol(argv[1]));
    struct analysis *baseline = NULL;
    for (long iteration = atol(argv[2]); iteration > 0; iteration--) {
        write_random_log("fuzzed.darshan");
        struct analysis *analysis = analyze_log_file("fuzzed.darshan");
        check_time_invariants(analysis);
        check_output_formats(&(struct report){analysis, "current", iteration % 4 ? NULL : baseline,
                                              "baseline", iteration % 3 * 10});
        analysis_free(baseline);
        baseline = analysis;
    }
    analysis_free(baseline);
}
