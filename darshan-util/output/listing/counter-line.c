#include "darshan-util/output/listing/counter-line.h"

#include "darshan-util/support/escape.h"

static char *format_text_column(char *out, const char *text)
{
    *out = '\t';
    return dlog_escape_text(out + 1, text, strlen(text));
}

void listing_init_line_template(struct counter_line_template *template, struct output_buffer *output,
                                const char *marker, enum dlog_region region, const dlog_word *record,
                                const struct record_location *location)
{
    template->output = output;
    char *out = stpcpy(stpcpy(stpcpy(template->prefix, marker), dlog_region_name(region)), "\t");
    out = stpcpy(dlog_put_integer(out, record[DLOG_RANK].i), "\t");
    template->prefix_size = stpcpy(dlog_put_unsigned(out, record[DLOG_ID].u), "\t") - template->prefix;
    out = format_text_column(template->suffix, location->name);
    out = format_text_column(out, location->mount_point);
    out = format_text_column(out, location->fs_type);
    template->suffix_size = stpcpy(out, "\n") - template->suffix;
}

char *listing_format_value(char *out, const struct dlog_field *field)
{
    switch (field->type) {
    case DLOG_INTEGER:
        return dlog_put_integer(out, field->value.i);
    case DLOG_UNSIGNED:
        return dlog_put_unsigned(out, field->value.u);
    case DLOG_REAL:
        return dlog_put_real(out, field->value.f, 6);
    default:
        return dlog_escape_text(out, field->text, strlen(field->text));
    }
}

/* Most counter names have 16 to 32 bytes, which two overlapping fixed-size copies cover without a call. */
static char *copy_counter_name(char *out, const char *name, size_t length)
{
    if (length >= 16 && length <= 32) {
        memcpy(out, name, 16);
        memcpy(out + length - 16, name + length - 16, 16);
        return out + length;
    }
    return mempcpy(out, name, length);
}

void listing_print_counter_line(const struct dlog_field *field, void *context)
{
    const struct counter_line_template *template = context;
    struct output_buffer *output = template->output;
    char *out =
        output_buffer_copy_padded(output_buffer_reserve(output), template->prefix, template->prefix_size);
    out = copy_counter_name(out, field->name, field->name_length);
    if (field->index >= 0)
        out = dlog_put_unsigned(out, field->index);
    *out++ = '\t';
    /* Most counters are 0. */
    if (!field->value.u && field->type != DLOG_STRING)
        out = strcpy(out, "0.000000") + (field->type == DLOG_REAL ? 8 : 1);
    else
        out = listing_format_value(out, field);
    output_buffer_commit(output, output_buffer_copy_padded(out, template->suffix, template->suffix_size));
}
