#include "darshan-util/output/listing/record-diff.h"

#include "darshan-log/base/buffer.h"
#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/hash.h"
#include "darshan-util/output/listing/counter-line.h"
#include "darshan-util/reader/fields.h"
#include "darshan-util/reader/record-iterator.h"

#include <stdlib.h>

enum side { OLD, NEW };

/* A copy of a field of the new record. */
struct saved_field {
    struct dlog_field field;
    size_t name_offset, text_offset; /* byte offsets into `strings` */
    bool has_counterpart;
};

struct field_index_entry {
    uint64_t key;
    size_t index;
};

/* The fields of the new record are saved first. Each field of the old record is then compared as it is
 * visited. */
struct record_differ {
    struct output_buffer *output;
    enum dlog_region region;
    struct diff_record records[2];
    bool starts_paragraph, has_differences, out_of_memory;
    struct dlog_buffer saved_fields, strings;
    size_t saved_count;
    size_t predicted_index; /* the index of the saved field that probably matches the next old field */
    struct dlog_hash_map field_index; /* built only after a wrong prediction */
    struct counter_line_template line_templates[2];
};

struct record_differ *record_differ_create(struct output_buffer *output)
{
    struct record_differ *differ = calloc(1, sizeof *differ);
    if (differ) {
        differ->output = output;
        differ->field_index = DLOG_HEAP_HASH_MAP(sizeof(struct field_index_entry));
    }
    return differ;
}

void record_differ_destroy(struct record_differ *differ)
{
    if (!differ)
        return;
    dlog_buffer_free(&differ->saved_fields);
    dlog_buffer_free(&differ->strings);
    dlog_hash_map_free(&differ->field_index);
    free(differ);
}

static void begin_differences(struct record_differ *differ)
{
    differ->has_differences = true;
    if (differ->starts_paragraph)
        output_buffer_commit(differ->output, stpcpy(output_buffer_reserve(differ->output), "\n"));
    for (int side = OLD; side <= NEW; side++) {
        const struct diff_record *record = &differ->records[side];
        struct record_location location;
        if (!record->words)
            continue;
        get_record_location(&location, record->log, differ->region, record->words);
        location.mount_point = location.fs_type = "";
        listing_init_line_template(&differ->line_templates[side], differ->output, side == OLD ? "- " : "+ ",
                                   differ->region, record->words, &location);
    }
}

static void print_field(struct record_differ *differ, enum side side, const struct dlog_field *field)
{
    if (!differ->has_differences)
        begin_differences(differ);
    listing_print_counter_line(field, &differ->line_templates[side]);
}

/* The visitor for a record that only one log has. */
static void print_unpaired_field(const struct dlog_field *field, void *context)
{
    struct record_differ *differ = context;
    print_field(differ, differ->records[OLD].words ? OLD : NEW, field);
}

/* Returns the offset of the copy in `strings`, which records a failure. */
static size_t save_string(struct record_differ *differ, const char *text, size_t length)
{
    size_t offset = differ->strings.size;
    dlog_buffer_append(&differ->strings, text, length + 1);
    return offset;
}

static void save_field(const struct dlog_field *field, void *context)
{
    struct record_differ *differ = context;
    size_t name_offset = save_string(differ, field->name, field->name_length);
    size_t text_offset = field->text ? save_string(differ, field->text, strlen(field->text)) : name_offset;
    struct saved_field *saved = dlog_buffer_extend(&differ->saved_fields, sizeof *saved);
    if (saved)
        *saved = (struct saved_field){*field, name_offset, text_offset};
    differ->saved_count++;
}

/* The string pointers are set here, because `strings` moves while it grows. */
static struct saved_field *get_saved_field(struct record_differ *differ, size_t index)
{
    struct saved_field *saved = (struct saved_field *)differ->saved_fields.data + index;
    saved->field.name = differ->strings.data + saved->name_offset;
    saved->field.text = differ->strings.data + saved->text_offset;
    return saved;
}

static uint64_t hash_field_name(const struct dlog_field *field)
{
    return dlog_hash_bytes(field->name, field->name_length) + field->index;
}

static void build_field_index(struct record_differ *differ)
{
    for (size_t i = 0; i < differ->saved_count && !differ->out_of_memory; i++) {
        struct field_index_entry *entry = dlog_hash_map_find_or_insert(
            &differ->field_index, hash_field_name(&get_saved_field(differ, i)->field));
        if (entry)
            entry->index = i;
        else
            differ->out_of_memory = true;
    }
}

/* Both records give their fields in the same order, but an array can be longer in one of them. */
static struct saved_field *find_counterpart(struct record_differ *differ, const struct dlog_field *field)
{
    if (differ->predicted_index < differ->saved_count) {
        struct saved_field *predicted = get_saved_field(differ, differ->predicted_index);
        if (predicted->field.index == field->index && !strcmp(predicted->field.name, field->name)) {
            differ->predicted_index++;
            return predicted;
        }
    }
    if (!differ->field_index.count)
        build_field_index(differ);
    const struct field_index_entry *entry = dlog_hash_map_find(&differ->field_index, hash_field_name(field));
    if (!entry)
        return NULL;
    differ->predicted_index = entry->index + 1;
    return get_saved_field(differ, entry->index);
}

static void compare_old_field(const struct dlog_field *field, void *context)
{
    struct record_differ *differ = context;
    struct saved_field *counterpart = find_counterpart(differ, field);
    if (counterpart)
        counterpart->has_counterpart = true;
    if (counterpart && field->value.u == counterpart->field.value.u &&
        (!field->text || !strcmp(field->text, counterpart->field.text)))
        return;
    print_field(differ, OLD, field);
    if (counterpart)
        print_field(differ, NEW, &counterpart->field);
}

/* With `same_layout`, the counters whose words are equal in both records are not visited. */
static void visit_fields(struct record_differ *differ, enum side side, bool same_layout,
                         dlog_field_visitor *visit)
{
    const struct diff_record *record = &differ->records[side];
    dlog_reader_visit_changed_fields(record->log, differ->region, record->words, record->size,
                                     same_layout ? differ->records[!side].words : NULL, visit, differ);
}

static void compare_records(struct record_differ *differ)
{
    const struct diff_record *old = &differ->records[OLD], *new = &differ->records[NEW];
    bool same_layout = old->size == new->size &&
                       (differ->region != DLOG_APMPI || dlog_reader_has_apmpi_sync_times(old->log) ==
                                                            dlog_reader_has_apmpi_sync_times(new->log));
    differ->saved_count = differ->predicted_index = differ->saved_fields.size = differ->strings.size = 0;
    visit_fields(differ, NEW, same_layout, save_field);
    if (differ->saved_fields.failed || differ->strings.failed) {
        differ->out_of_memory = true;
        return;
    }
    visit_fields(differ, OLD, same_layout, compare_old_field);
    for (size_t i = 0; i < differ->saved_count; i++)
        if (!get_saved_field(differ, i)->has_counterpart)
            print_field(differ, NEW, &get_saved_field(differ, i)->field);
    if (differ->field_index.count)
        dlog_hash_map_free(&differ->field_index);
}

enum record_diff_result record_differ_print(struct record_differ *differ, enum dlog_region region,
                                            struct diff_record old, struct diff_record new,
                                            bool starts_paragraph)
{
    differ->region = region;
    differ->records[OLD] = old;
    differ->records[NEW] = new;
    differ->starts_paragraph = starts_paragraph;
    differ->has_differences = false;
    if (old.words && new.words)
        compare_records(differ);
    else
        visit_fields(differ, old.words ? OLD : NEW, false, print_unpaired_field);
    if (differ->out_of_memory)
        return RECORD_DIFF_OUT_OF_MEMORY;
    return differ->has_differences ? RECORDS_DIFFER : RECORDS_EQUAL;
}
