#include "darshan-util/output/table/log-rows.h"

#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-util/include/darshan-events.h"
#include "darshan-util/output/record-location.h"
#include "darshan-util/reader/layouts.h"

#include <stdio.h>

/* The widest row is that of APMPI, with about 640 cells. */
enum { MAX_CELLS_PER_ROW = 1024 };
_Static_assert((int)APMPI_WORDS < MAX_CELLS_PER_ROW, "a row has a cell for each counter");

/* The functions that write a row also define its columns: a column is added when a cell first names it. Any
 * two kinds of row must therefore give their common cells in the same order. */
struct exporter {
    struct table_writer *writer;
    struct dlog_reader *log;
    const struct export_selection *selection;
    enum dlog_region region;          /* the region of the record whose fields are being visited */
    bool columns_only;                /* add the columns of each row, but do not write it */
    size_t cell_count, written_count; /* cells added to the current row, and cells already written */
    struct table_cell cells[MAX_CELLS_PER_ROW];
    /* The names that `cells` had in the previous row, ending with NULL. Rows of one kind repeat the same
     * names at the same addresses, so a pointer comparison shows that a cell's column and type are still
     * valid. */
    const char *cell_names[MAX_CELLS_PER_ROW + 1];
};

/* Every row begins with these columns. */
static const struct {
    const char *name;
    enum table_type type;
} prefix_columns[] = {{"module", TABLE_TEXT}, {"rank", TABLE_INTEGER}, {"record_id", TABLE_ID},
                      {"name", TABLE_TEXT},   {"mount", TABLE_TEXT},   {"fs_type", TABLE_TEXT}};

static inline struct table_value make_text_value(const char *text)
{
    return (struct table_value){.text = text, .length = strlen(text)};
}

static void set_row_prefix(struct exporter *exporter, const char *module, int64_t rank, uint64_t record_id,
                           const struct record_location *location)
{
    const struct table_value values[DLOG_ARRAY_LENGTH(prefix_columns)] = {
        make_text_value(module),
        {.integer = rank},
        {.unsigned_integer = record_id},
        make_text_value(location->name),
        make_text_value(location->mount_point),
        make_text_value(location->fs_type)};
    if (!exporter->columns_only)
        table_set_row_prefix(exporter->writer, values, DLOG_ARRAY_LENGTH(values));
}

/* Nine decimals would keep few significant digits of a small variance, so it gets scientific notation. */
static char *format_variance(char *out, double value)
{
    return value > 0 && value < 1e-3 ? out + sprintf(out, "%.9e", value) : NULL;
}

/* Sets the column and type of the cell at `index`, and adds the column if it is new. */
static void resolve_cell(struct exporter *exporter, size_t index, const char *name, enum table_type type)
{
    size_t first_column = index ? exporter->cells[index - 1].column + 1 : DLOG_ARRAY_LENGTH(prefix_columns);
    size_t column = table_find_column(exporter->writer, name, first_column);
    if (column == TABLE_NO_COLUMN)
        column =
            table_add_column(exporter->writer, name, type, strstr(name, "VARIANCE") ? format_variance : NULL);
    exporter->cells[index] = (struct table_cell){.column = column, .type = type};
    exporter->cell_names[index] = name;
    exporter->cell_names[index + 1] = NULL;
}

/* Text and lists are not copied: they must stay valid until flush_cells or end_row. */
static inline void put_cell(struct exporter *exporter, const char *name, enum table_type type,
                            struct table_value value)
{
    size_t index = exporter->cell_count++;
    if (exporter->cell_names[index] != name)
        resolve_cell(exporter, index, name, type);
    exporter->cells[index].value = value;
}

static inline void flush_cells(struct exporter *exporter)
{
    if (!exporter->columns_only)
        table_put_cells(exporter->writer, exporter->cells + exporter->written_count,
                        exporter->cell_count - exporter->written_count);
    exporter->written_count = exporter->cell_count;
}

static inline void put_integer(struct exporter *exporter, const char *name, int64_t value)
{
    put_cell(exporter, name, TABLE_INTEGER, (struct table_value){.integer = value});
}

static inline void put_real(struct exporter *exporter, const char *name, double value)
{
    put_cell(exporter, name, TABLE_REAL, (struct table_value){.real = value});
}

static inline void put_text(struct exporter *exporter, const char *name, const char *text)
{
    put_cell(exporter, name, TABLE_TEXT, make_text_value(text));
}

static void put_list(struct exporter *exporter, const char *name, const int64_t *items, int64_t count)
{
    put_cell(exporter, name, TABLE_INTEGER_LIST, (struct table_value){.items = items, .length = count});
}

static inline void begin_row(struct exporter *exporter)
{
    exporter->cell_count = exporter->written_count = 0;
    if (!exporter->columns_only)
        table_begin_row(exporter->writer);
}

static inline void end_row(struct exporter *exporter)
{
    flush_cells(exporter);
    if (!exporter->columns_only)
        table_end_row(exporter->writer);
}

/* A dlog_field_visitor. Array elements are skipped, because arrays are exported as lists. */
static void put_field(const struct dlog_field *field, void *context)
{
    struct exporter *exporter = context;
    enum dlog_region region = exporter->region;
    if (field->index >= 0)
        return;
    if (field->type == DLOG_INTEGER) {
        /* APXC_CHASSIS is the number of chassis in the header record, but a coordinate in a router's record.
         */
        bool is_chassis_count = region == DLOG_APXC && !strcmp(field->name, "APXC_CHASSIS");
        put_integer(exporter, is_chassis_count ? "APXC_CHASSIS_COUNT" : field->name, field->value.i);
    } else if (field->type == DLOG_REAL) {
        put_real(exporter, field->name, field->value.f);
    } else if (field->type == DLOG_STRING) {
        put_text(exporter, field->name, field->text);
        flush_cells(exporter); /* the text is valid only during this call */
    } else {
        put_cell(exporter, field->name,
                 region == DLOG_APMPI || region == DLOG_APXC ? TABLE_UNSIGNED : TABLE_ID,
                 (struct table_value){.unsigned_integer = field->value.u});
    }
}

__attribute__((always_inline)) static inline void put_operation(struct exporter *exporter,
                                                                const char *operation, double start_time,
                                                                double end_time, int64_t bytes)
{
    put_text(exporter, "operation", operation);
    put_real(exporter, "start_time", start_time);
    put_real(exporter, "end_time", end_time);
    put_integer(exporter, "bytes", bytes);
}

static void write_segment_row(struct exporter *exporter, enum dlog_direction direction,
                              const struct dlog_segment *segment, struct table_value host)
{
    begin_row(exporter);
    put_operation(exporter, direction == DLOG_READ ? "read" : "write", segment->start, segment->end,
                  segment->length);
    put_integer(exporter, "file_offset", segment->offset);
    put_cell(exporter, "host", TABLE_TEXT, host);
    end_row(exporter);
}

static void write_dxt_rows(struct exporter *exporter, const struct dlog_trace_record *trace)
{
    /* Reading the segments can overwrite the record. */
    char host_copy[sizeof trace->host];
    struct table_value host = make_text_value(memcpy(host_copy, trace->host, sizeof host_copy));
    struct dlog_segment *segments;
    enum dlog_direction direction;
    for (size_t count; !table_has_failed(exporter->writer) &&
                       (count = dlog_reader_segments(exporter->log, &segments, &direction));)
        for (size_t i = 0; i < count; i++)
            write_segment_row(exporter, direction, &segments[i], host);
}

/* Returns the names of the flags, separated by spaces and stored in `text`. */
static struct table_value format_event_flags(char text[256], unsigned flags)
{
    /* Indexed by bit number. */
    static const char *const names[] = {"collective",    "nonblocking", "positioned",  "shared-pointer",
                                        "by-descriptor", "data-only",   "incomplete",  "read",
                                        "write",         "create",      "exclusive",   "truncate",
                                        "append",        "direct",      "synchronous", "delete-on-close"};
    char *end = text;
    for (*end = '\0'; flags; flags &= flags - 1)
        end = stpcpy(stpcpy(end, end == text ? "" : " "), names[__builtin_ctz(flags)]);
    return (struct table_value){.text = text, .length = end - text};
}

static bool has_pattern_trace(const struct exporter *exporter)
{
    return dlog_reader_region(exporter->log, DLOG_PATTERN)->stored_size;
}

static void write_event_row(struct exporter *exporter, const struct dlog_event *event, bool is_pattern)
{
    begin_row(exporter);
    put_operation(exporter, dlog_operation_name(event->operation), event->start, event->end, event->size);
    put_integer(exporter, "file_offset", event->offset);
    put_text(exporter, "layer", dlog_layer_name(event->layer));
    put_integer(exporter, "thread", event->thread);
    put_integer(exporter, "call", (int64_t)event->number);
    put_text(exporter, "parent_layer", event->parent ? dlog_layer_name(event->parent_layer) : "");
    put_integer(exporter, "parent_call", (int64_t)event->parent);
    put_integer(exporter, "error", event->error);
    char flags_text[256];
    put_cell(exporter, "flags", TABLE_TEXT, format_event_flags(flags_text, event->flags));
    if (is_pattern) {
        put_real(exporter, "shortest", event->shortest);
        put_real(exporter, "longest", event->longest);
    }
    end_row(exporter);
}

/* Sets the row prefix for the file and rank of `event`. Returns false if the selection excludes them. */
static bool select_event_file(struct exporter *exporter, const struct dlog_event *event)
{
    struct record_location location;
    get_record_location(&location, exporter->log, DLOG_POSIX, (const dlog_word[]){[DLOG_ID].u = event->file});
    if (!export_includes_rank(exporter->selection, event->rank) ||
        !export_includes_name(exporter->selection, location.name))
        return false;
    set_row_prefix(exporter, "TRACE", event->rank, event->file, &location);
    return true;
}

/* Returns the number of dropped events. */
static uint64_t write_event_rows(struct exporter *exporter)
{
    const struct dlog_rank_interval *ranges = exporter->selection->rank_ranges;
    bool has_one_rank = exporter->selection->rank_range_count == 1 && ranges->first == ranges->last;
    char unused_error[DLOG_ERROR_SIZE]; /* without extrapolation, only allocation can fail */
    struct dlog_events *events =
        dlog_events_open(exporter->log, has_one_rank ? ranges->first : DLOG_EVERY_RANK, 0, unused_error);
    if (!events) {
        table_set_out_of_memory(exporter->writer);
        return 0;
    }
    bool is_pattern = has_pattern_trace(exporter), is_selected = false;
    uint64_t current_file = 0;
    int64_t current_rank = DLOG_SHARED_RANK; /* no event has this rank */
    for (const struct dlog_event *event;
         !table_has_failed(exporter->writer) && (event = dlog_events_next(events));) {
        if (event->file != current_file || event->rank != current_rank) {
            current_file = event->file;
            current_rank = event->rank;
            is_selected = select_event_file(exporter, event);
        }
        if (is_selected)
            write_event_row(exporter, event, is_pattern);
    }
    uint64_t dropped_count = dlog_events_lost(events);
    dlog_events_close(events);
    return dropped_count;
}

static void write_heatmap_bin_row(struct exporter *exporter, enum dlog_direction direction, int64_t bin,
                                  double bin_seconds, int64_t bytes)
{
    begin_row(exporter);
    put_operation(exporter, direction == DLOG_READ ? "read" : "write", (double)bin * bin_seconds,
                  (double)(bin + 1) * bin_seconds, bytes);
    end_row(exporter);
}

static void write_heatmap_rows(struct exporter *exporter, const struct dlog_heatmap_record *heatmap)
{
    const int64_t *bytes_written = (const int64_t *)(heatmap + 1),
                  *bytes_read = bytes_written + heatmap->bins;
    for (int64_t bin = 0; bin < heatmap->bins; bin++) {
        if (bytes_read[bin])
            write_heatmap_bin_row(exporter, DLOG_READ, bin, heatmap->bin_seconds, bytes_read[bin]);
        if (bytes_written[bin])
            write_heatmap_bin_row(exporter, DLOG_WRITE, bin, heatmap->bin_seconds, bytes_written[bin]);
    }
}

static void write_lustre_component_row(struct exporter *exporter, int64_t number,
                                       const struct dlog_lustre_component *component, const int64_t *ost_ids)
{
    char pool[sizeof component->pool + 1] = "";
    begin_row(exporter);
    put_integer(exporter, "LUSTRE_COMPONENT", number);
    put_integer(exporter, "LUSTRE_STRIPE_SIZE", component->stripe_size);
    put_integer(exporter, "LUSTRE_STRIPE_COUNT", component->stripe_count);
    put_integer(exporter, "LUSTRE_STRIPE_PATTERN", component->pattern);
    put_integer(exporter, "LUSTRE_FLAGS", component->flags);
    put_integer(exporter, "LUSTRE_EXT_START", component->start);
    put_integer(exporter, "LUSTRE_EXT_END", component->end);
    put_integer(exporter, "LUSTRE_MIRROR_ID", component->mirror);
    put_text(exporter, "LUSTRE_POOL_NAME", memcpy(pool, component->pool, sizeof component->pool));
    put_list(exporter, "LUSTRE_OST_IDS", ost_ids, component->stripe_count);
    end_row(exporter);
}

static void write_lustre_rows(struct exporter *exporter, const struct dlog_lustre_record *layout)
{
    const int64_t *ost_ids = dlog_get_lustre_osts(layout);
    const struct dlog_lustre_component *components = dlog_get_lustre_components(layout);
    for (int64_t i = 0; i < layout->components; i++) {
        write_lustre_component_row(exporter, i + 1, &components[i], ost_ids);
        ost_ids += components[i].stripe_count;
    }
}

static void write_counter_row(struct exporter *exporter, enum dlog_region region, const dlog_word *record)
{
    exporter->region = region;
    begin_row(exporter);
    dlog_reader_fields(exporter->log, region, record, dlog_reader_record_size(exporter->log), put_field,
                       exporter);
    if (region == DLOG_MDHIM)
        put_list(exporter, "MDHIM_SERVER_COUNTS", &record[MDHIM_WORDS].i, record[MDHIM_SERVERS].i);
    end_row(exporter);
}

static void write_job_row(struct exporter *exporter)
{
    const struct dlog_job_info *job = dlog_reader_job(exporter->log);
    set_row_prefix(exporter, "JOB", DLOG_SHARED_RANK, 0, &(struct record_location){job->command, "", ""});
    begin_row(exporter);
    put_integer(exporter, "JOB_ID", job->jobid);
    put_integer(exporter, "JOB_UID", job->uid);
    put_integer(exporter, "JOB_NPROCS", job->nprocs);
    put_integer(exporter, "JOB_START_SECONDS", job->start_ns / DLOG_NS_PER_SECOND);
    put_integer(exporter, "JOB_START_NANOSECONDS", job->start_ns % DLOG_NS_PER_SECOND);
    put_real(exporter, "JOB_RUN_TIME", job->run_seconds);
    end_row(exporter);
}

static void write_region_rows(struct exporter *exporter, enum dlog_region region)
{
    dlog_reader_select(exporter->log, region);
    for (const dlog_word *record;
         !table_has_failed(exporter->writer) && (record = dlog_reader_next(exporter->log));) {
        struct record_location location;
        if (!export_includes_rank(exporter->selection, record[DLOG_RANK].i))
            continue;
        get_record_location(&location, exporter->log, region, record);
        if (!export_includes_name(exporter->selection, location.name))
            continue;
        set_row_prefix(exporter, dlog_region_name(region), record[DLOG_RANK].i, record[DLOG_ID].u, &location);
        if (dlog_is_dxt_region(region))
            write_dxt_rows(exporter, (const void *)record);
        else if (region == DLOG_HEATMAP)
            write_heatmap_rows(exporter, (const void *)record);
        else if (region == DLOG_LUSTRE)
            write_lustre_rows(exporter, (const void *)record);
        else
            write_counter_row(exporter, region, record);
    }
}

static bool exports_region(const struct exporter *exporter, enum dlog_region region)
{
    return exporter->selection->includes_region[region] &&
           dlog_reader_region(exporter->log, region)->stored_size;
}

static bool exports_events(const struct exporter *exporter)
{
    return exporter->selection->includes_events && dlog_reader_trace_kind(exporter->log) >= DLOG_EXACT_TRACE;
}

/* Adds all columns before the header is written, from a sample row of each kind. */
static void add_all_columns(struct exporter *exporter)
{
    exporter->columns_only = true;
    if (exports_region(exporter, DLOG_DXT_POSIX) || exports_region(exporter, DLOG_DXT_MPIIO))
        write_segment_row(exporter, DLOG_READ, &(struct dlog_segment){0}, make_text_value(""));
    else if (exports_region(exporter, DLOG_HEATMAP))
        write_heatmap_bin_row(exporter, DLOG_READ, 0, 0, 0);
    if (exports_events(exporter))
        write_event_row(exporter, &(struct dlog_event){0}, has_pattern_trace(exporter));
    if (exporter->selection->includes_job)
        write_job_row(exporter);
    for (int region = 0; region < DLOG_REGIONS; region++) {
        if (!exports_region(exporter, region) || dlog_is_dxt_region(region) || region == DLOG_HEATMAP)
            continue;
        if (region == DLOG_LUSTRE) {
            write_lustre_component_row(exporter, 0, &(struct dlog_lustre_component){0}, NULL);
            continue;
        }
        /* The first record of APMPI and APXC is a header with other fields, so two records are sampled. */
        dlog_reader_select(exporter->log, region);
        const dlog_word *record;
        for (int i = 0; i < 2 && (record = dlog_reader_next(exporter->log)); i++)
            write_counter_row(exporter, region, record);
    }
    exporter->columns_only = false;
}

uint64_t table_write_log(struct table_writer *writer, struct dlog_reader *log,
                         const struct export_selection *selection)
{
    struct exporter exporter = {.writer = writer, .log = log, .selection = selection};
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(prefix_columns); i++)
        table_add_column(writer, prefix_columns[i].name, prefix_columns[i].type, NULL);
    if (!writer->format->allows_late_columns)
        add_all_columns(&exporter);
    if (!table_write_header(writer))
        return 0;
    if (selection->includes_job)
        write_job_row(&exporter);
    for (int region = 0; region < DLOG_REGIONS; region++)
        if (exports_region(&exporter, region))
            write_region_rows(&exporter, region);
    return exports_events(&exporter) ? write_event_rows(&exporter) : 0;
}
