#include "darshan-util/output/listing/dxt-listing.h"

#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/events/expand-dxt.h"
#include "darshan-util/output/listing/preamble.h"
#include "darshan-util/output/record-location.h"
#include "darshan-util/reader/layouts.h"
#include "darshan-util/reader/name-table.h"
#include "darshan-util/reader/region-access.h"
#include "darshan-util/support/number.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BANNER_WIDTH = 51, NO_DIRECTION = -1 };
enum { MODULE_WIDTH = 8, RANK_WIDTH = 8, DIRECTION_WIDTH = 7, SEGMENT_NUMBER_WIDTH = 9 };

struct layout_entry {
    uint64_t record_id;
    struct dlog_lustre_record *layout;
};

/* The module, rank, direction and segment number that begin a line. Ten consecutive lines differ only in the
 * last digit of the number, so the text is formatted for every tenth line. */
struct line_prefix {
    char text[32 + DLOG_NUMBER_SIZE];
    size_t size;
    int64_t next_segment_number;
};

struct dxt_listing {
    struct output_buffer *output;
    struct dlog_reader *log;
    const struct dlog_message_handler *warnings;
    enum dlog_region region;
    struct dlog_hash_map layouts;            /* rows of struct layout_entry */
    const struct dlog_lustre_record *layout; /* the current record's layout, or NULL */
    struct line_prefix prefix;
    char *direction_text; /* points into `prefix.text` */
    int direction;        /* the direction of the record's previous segment, or NO_DIRECTION */
    bool region_started, has_trace, out_of_memory;
};

/* Returns false if out of memory. If a file has several layout records, the last one is kept. */
static bool read_lustre_layouts(struct dxt_listing *listing)
{
    struct dlog_reader *log = listing->log;
    listing_print_partial_warning(listing->output, log, DLOG_LUSTRE, listing->warnings);
    dlog_reader_select(log, DLOG_LUSTRE);
    for (const dlog_word *record; (record = dlog_reader_next(log));) {
        size_t size = dlog_reader_record_size(log);
        struct layout_entry *entry = dlog_hash_map_find_or_insert(&listing->layouts, record[DLOG_ID].u);
        void *copy = entry ? realloc(entry->layout, size) : NULL;
        if (!copy)
            return false;
        entry->layout = memcpy(copy, record, size);
    }
    return true;
}

static void print_lustre_layout(struct output_buffer *output, const struct dlog_lustre_record *layout)
{
    const int64_t *ost_id = dlog_get_lustre_osts(layout);
    output_buffer_printf(output, "# DXT, Lustre stripe components:\n");
    for (int64_t i = 0; i < layout->components; i++) {
        const struct dlog_lustre_component *component = dlog_get_lustre_components(layout) + i;
        output_buffer_printf(output, "#\t[Component %" PRId64 "] stripe_ext: %" PRId64 " - ", i + 1,
                             component->start);
        if (component->end == -1)
            output_buffer_printf(output, "EOF");
        else
            output_buffer_printf(output, "%" PRId64, component->end);
        output_buffer_printf(output, ", stripe_size: %" PRId64 ", stripe_count: %" PRId64 ", OSTs:",
                             component->stripe_size, component->stripe_count);
        for (int64_t stripe = 0; stripe < component->stripe_count; stripe++)
            output_buffer_commit(output,
                                 dlog_put_integer(stpcpy(output_buffer_reserve(output), " "), *ost_id++));
        output_buffer_printf(output, "\n");
    }
}

static void print_accessed_osts(struct output_buffer *output, const struct dlog_lustre_record *layout,
                                const struct dlog_segment *segment)
{
    if (segment->offset < 0 || segment->length <= 0)
        return;
    const int64_t *ost_ids = dlog_get_lustre_osts(layout);
    const struct dlog_lustre_component *component = dlog_get_lustre_components(layout);
    for (int64_t i = 0; i < layout->components; i++, ost_ids += component++->stripe_count) {
        /* As an unsigned number, the component end -1 (EOF) is above every offset. */
        uint64_t component_start = component->start, stripe_count = component->stripe_count;
        uint64_t start = MAX((uint64_t)segment->offset, component_start);
        uint64_t end = MIN((uint64_t)segment->offset + segment->length, (uint64_t)component->end);
        if (start >= end || component->stripe_size <= 0)
            continue;
        uint64_t first_stripe = (start - component_start) / component->stripe_size;
        uint64_t last_stripe = (end - 1 - component_start) / component->stripe_size;
        for (uint64_t stripe = first_stripe; stripe <= last_stripe && stripe - first_stripe < stripe_count;
             stripe++) {
            char *out = stpcpy(output_buffer_reserve(output), " [");
            output_buffer_commit(output, stpcpy(dlog_put_integer(out, ost_ids[stripe % stripe_count]), "]"));
        }
    }
}

static void print_record_header(const struct dxt_listing *listing, const struct dlog_trace_record *trace)
{
    struct output_buffer *output = listing->output;
    struct record_location location;
    get_record_location(&location, listing->log, listing->region, (const dlog_word *)trace);
    output_buffer_commit(
        output, dlog_put_unsigned(stpcpy(output_buffer_reserve(output), "\n# DXT, file_id: "), trace->id));
    output_buffer_print_escaped(output, ", file_name: ", location.name);
    output_buffer_commit(
        output, dlog_put_integer(stpcpy(output_buffer_reserve(output), "\n# DXT, rank: "), trace->rank));
    output_buffer_print_escaped(output, ", hostname: ", trace->host);
    char *out =
        dlog_put_integer(stpcpy(output_buffer_reserve(output), "\n# DXT, write_count: "), trace->writes);
    output_buffer_commit(output, dlog_put_integer(stpcpy(out, ", read_count: "), trace->reads));
    output_buffer_print_escaped(output, "\n# DXT, mnt_pt: ", location.mount_point);
    output_buffer_print_escaped(output, ", fs_type: ", location.fs_type);
    output_buffer_commit(output, stpcpy(output_buffer_reserve(output), "\n"));
    if (listing->layout)
        print_lustre_layout(output, listing->layout);
    out = stpcpy(output_buffer_reserve(output),
                 "# Module    Rank  Wt/Rd  Segment          Offset       Length    Start(s)      End(s)");
    output_buffer_commit(output, stpcpy(out, listing->layout ? "   [OST]\n" : "\n"));
}

static char *format_segment(char *out, struct line_prefix *prefix, const struct dlog_segment *segment)
{
    int64_t number = prefix->next_segment_number++;
    if (number % 10 == 0) {
        char *number_text = prefix->text + MODULE_WIDTH + RANK_WIDTH + DIRECTION_WIDTH;
        prefix->size = dlog_put_padded_integer(number_text, number, SEGMENT_NUMBER_WIDTH) - prefix->text;
    }
    out = output_buffer_copy_padded(out, prefix->text, prefix->size);
    out[-1] = (char)('0' + number % 10);
    out = dlog_put_padded_integer(dlog_put_padded_integer(out, segment->offset, 16), segment->length, 16);
    return dlog_put_padded_real(dlog_put_padded_real(out, segment->start), segment->end);
}

static void print_segments(void *context, enum dlog_direction direction, const struct dlog_segment *segments,
                           size_t count)
{
    struct dxt_listing *listing = context;
    struct output_buffer *output = listing->output;
    const struct dlog_lustre_record *layout = listing->layout;
    const int trailing_spaces = listing->region == DLOG_DXT_POSIX ? 3 : 0;
    if (output->error)
        return;
    if ((int)direction != listing->direction) {
        stpcpy(listing->direction_text, direction == DLOG_WRITE ? "  write" : "   read");
        listing->prefix.next_segment_number = 0;
        listing->direction = direction;
    }
    for (size_t i = 0; i < count; i++) {
        char *out = format_segment(output_buffer_reserve(output), &listing->prefix, &segments[i]);
        out = strcpy(out, "   ") + trailing_spaces;
        if (layout) {
            output_buffer_commit(output, out);
            print_accessed_osts(output, layout, &segments[i]);
            out = output_buffer_reserve(output);
        }
        *out = '\n';
        output_buffer_commit(output, out + 1);
    }
}

static void begin_region(struct dxt_listing *listing)
{
    if (listing->region == DLOG_DXT_POSIX)
        listing->out_of_memory = !read_lustre_layouts(listing);
    listing_print_module_banner(listing->output, listing->region, BANNER_WIDTH);
    listing_print_partial_warning(listing->output, listing->log, listing->region, listing->warnings);
    listing->region_started = listing->has_trace = true;
}

static void begin_record(void *context, struct dlog_trace_record *trace)
{
    struct dxt_listing *listing = context;
    bool is_posix = listing->region == DLOG_DXT_POSIX;
    if (!listing->region_started)
        begin_region(listing);
    const struct layout_entry *entry = is_posix ? dlog_hash_map_find(&listing->layouts, trace->id) : NULL;
    listing->layout = entry ? entry->layout : NULL;
    listing->direction = NO_DIRECTION;
    char *rank_text = stpcpy(listing->prefix.text, is_posix ? " X_POSIX" : " X_MPIIO");
    listing->direction_text = dlog_put_padded_integer(rank_text, trace->rank, RANK_WIDTH);
    print_record_header(listing, trace);
}

static void print_stored_region(struct dxt_listing *listing)
{
    struct dlog_reader *log = listing->log;
    struct dlog_segment *segments;
    enum dlog_direction direction;
    begin_region(listing);
    dlog_reader_select(log, listing->region);
    dlog_reader_count_names(log); /* loads the name table while another thread decompresses the region */
    for (struct dlog_trace_record *trace;
         !listing->output->error && (trace = (void *)dlog_reader_next(log));) {
        begin_record(listing, trace);
        for (size_t count; (count = dlog_reader_segments(log, &segments, &direction));)
            print_segments(listing, direction, segments, count);
    }
}

bool listing_print_dxt(struct output_buffer *output, struct dlog_reader *log,
                       const struct dlog_message_handler *warnings, struct dlog_error *error)
{
    struct dxt_listing listing = {.output = output,
                                  .log = log,
                                  .warnings = warnings,
                                  .layouts = DLOG_HEAP_HASH_MAP(sizeof(struct layout_entry))};
    const struct dlog_dxt_visitor visitor = {begin_record, print_segments, &listing};
    uint64_t dropped_count = 0;
    dlog_reader_prefetch(log, DLOG_DXT_POSIX);
    dlog_reader_prefetch(log, DLOG_DXT_MPIIO);
    listing_print_preamble(output, log);
    for (listing.region = DLOG_DXT_POSIX; listing.region <= DLOG_DXT_MPIIO && !output->error;
         listing.region++) {
        const struct dlog_region_info *info = dlog_reader_region(log, listing.region);
        listing.region_started = false;
        if (info->stored_size || info->partial)
            print_stored_region(&listing);
        else /* Each expansion reads the entire trace, and so returns the same count. */
            dropped_count = dlog_expand_to_dxt(log, listing.region, &visitor) ?: dropped_count;
    }
    if (!listing.has_trace)
        output_buffer_printf(output, "\n# no DXT module data available for this Darshan log.\n");
    output_buffer_flush(output);
    if (dropped_count)
        dlog_report_message(warnings, "the trace lost %" PRIu64 " events", dropped_count);
    for (size_t i = 0; i < listing.layouts.count; i++)
        free(((struct layout_entry *)dlog_hash_map_get_row(&listing.layouts, i))->layout);
    dlog_hash_map_free(&listing.layouts);
    return !listing.out_of_memory || dlog_set_out_of_memory(error, "the Lustre layouts");
}
