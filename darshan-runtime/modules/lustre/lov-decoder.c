/* Lustre's lustre_user.h defines the structures in the attribute: lov_user_md_v1, lov_user_md_v3,
 * lov_foreign_md and lov_comp_md_v1. A Lustre client returns them in little-endian byte order. */
#include "darshan-runtime/modules/lustre/lov-decoder.h"

#include <stdbool.h>
#include <string.h>

enum { V1_MAGIC = 0x0BD10BD0, V3_MAGIC = 0x0BD30BD0, SPECIFIC_MAGIC = 0x0BD50BD0 };
enum { COMPOSITE_MAGIC = 0x0BD60BD0, FOREIGN_MAGIC = 0x0BD70BD0 };

/* Byte offsets in lov_user_md_v1, lov_user_md_v3 (which appends the pool name) and lov_foreign_md. */
enum { PATTERN_OFFSET = 4, STRIPE_SIZE_OFFSET = 24, STRIPE_COUNT_OFFSET = 28 };
enum { V1_HEADER_SIZE = 32, V3_HEADER_SIZE = 48, FOREIGN_HEADER_SIZE = 16 };
/* Field offset and size of lov_user_ost_data_v1, in bytes. */
enum { OST_INDEX_OFFSET = 20, OST_DATA_SIZE = 24 };
/* Field offset and header size of lov_comp_md_v1, in bytes. */
enum { ENTRY_COUNT_OFFSET = 14, COMPOSITE_HEADER_SIZE = 32 };
/* The layout of lov_comp_md_entry_v1. */
enum {
    ENTRY_FLAGS_OFFSET = 4,
    EXTENT_START_OFFSET = 8,
    EXTENT_END_OFFSET = 16,
    LAYOUT_OFFSET_OFFSET = 24,
    LAYOUT_SIZE_OFFSET = 28,
    ENTRY_SIZE = 48
};

enum {
    FLAG_INSTANTIATED = 0x10,
    PATTERN_MDT = 0x100,
    PATTERN_OVERSTRIPED = 0x200,
    PATTERN_RELEASED_BIT = 31
};
/* The log stores the pattern values of liblustreapi, which differ from those in the attribute. */
enum { LOG_RAID0 = 0, LOG_MDT = 2, LOG_OVERSTRIPED = 4, LOG_FOREIGN = 8 };

struct byte_range {
    const unsigned char *data;
    size_t size;
};

/* Returns 0 if the integer extends past the end of `range`. */
static uint64_t read_integer(struct byte_range range, size_t offset, size_t width)
{
    uint64_t value = 0;
    for (size_t i = 0; offset + width <= range.size && i < width; i++)
        value |= (uint64_t)range.data[offset + i] << 8 * i;
    return value;
}

/* Returns a range with null data if the subrange extends past the end of `range`. */
static struct byte_range get_subrange(struct byte_range range, size_t offset, size_t size)
{
    return offset <= range.size && size <= range.size - offset
               ? (struct byte_range){range.data + offset, size}
               : (struct byte_range){0};
}

/* Fills in the component's striping and locates its OST array. Returns false if `layout` is malformed. */
static bool read_striping(struct byte_range layout, struct dlog_lustre_component *component,
                          struct byte_range *ost_array)
{
    uint64_t magic = read_integer(layout, 0, 4), pattern = read_integer(layout, PATTERN_OFFSET, 4);
    size_t header_size = magic == V1_MAGIC ? V1_HEADER_SIZE : V3_HEADER_SIZE;
    if (magic == FOREIGN_MAGIC) {
        component->pattern = LOG_FOREIGN;
        return layout.size >= FOREIGN_HEADER_SIZE;
    }
    if ((magic != V1_MAGIC && magic != V3_MAGIC && magic != SPECIFIC_MAGIC) || layout.size < header_size)
        return false;
    component->stripe_size = (int64_t)read_integer(layout, STRIPE_SIZE_OFFSET, 4);
    component->pattern = pattern & PATTERN_MDT           ? LOG_MDT
                         : pattern & PATTERN_OVERSTRIPED ? LOG_OVERSTRIPED
                                                         : LOG_RAID0;
    if (header_size == V3_HEADER_SIZE)
        memcpy(component->pool, layout.data + V1_HEADER_SIZE,
               strnlen((const char *)layout.data + V1_HEADER_SIZE, sizeof component->pool - 1));
    /* A file that HSM has released to an archive keeps its stripe count, but has no OST objects. */
    if (pattern & PATTERN_MDT || pattern >> PATTERN_RELEASED_BIT)
        return true;
    component->stripe_count = (int64_t)read_integer(layout, STRIPE_COUNT_OFFSET, 2);
    *ost_array = get_subrange(layout, header_size, component->stripe_count * OST_DATA_SIZE);
    return ost_array->data != NULL;
}

/* Reads an entry of a composite layout. Returns false if its component is not instantiated. A truncated entry
 * yields true and an empty `layout`, which read_striping rejects. */
static bool read_composite_entry(struct byte_range attribute, size_t index,
                                 struct dlog_lustre_component *component, struct byte_range *layout)
{
    struct byte_range entry = get_subrange(attribute, COMPOSITE_HEADER_SIZE + index * ENTRY_SIZE, ENTRY_SIZE);
    component->mirror = (int64_t)(read_integer(entry, 0, 4) >> 16 & 0x7FFF);
    component->flags = (int64_t)read_integer(entry, ENTRY_FLAGS_OFFSET, 4);
    component->start = (int64_t)read_integer(entry, EXTENT_START_OFFSET, 8);
    component->end = (int64_t)read_integer(entry, EXTENT_END_OFFSET, 8);
    *layout = get_subrange(attribute, read_integer(entry, LAYOUT_OFFSET_OFFSET, 4),
                           read_integer(entry, LAYOUT_SIZE_OFFSET, 4));
    return !entry.data || component->flags & FLAG_INSTANTIATED;
}

/* Sets the numbers of components and stripes in `record`. Unless `ost_indices` is null, also stores the
 * components after `record` and the OST of each stripe in `ost_indices`. */
static bool decode_components(struct byte_range attribute, struct dlog_lustre_record *record,
                              int64_t *ost_indices)
{
    bool is_composite = read_integer(attribute, 0, 4) == COMPOSITE_MAGIC;
    size_t entry_count = is_composite ? read_integer(attribute, ENTRY_COUNT_OFFSET, 2) : 1;
    *record = (struct dlog_lustre_record){0};
    for (size_t i = 0; i < entry_count; i++) {
        struct dlog_lustre_component component = {.end = -1};
        struct byte_range layout = attribute, ost_array = {0};
        if (is_composite && !read_composite_entry(attribute, i, &component, &layout))
            continue;
        if (!read_striping(layout, &component, &ost_array))
            return false;
        if (ost_indices)
            ((struct dlog_lustre_component *)(record + 1))[record->components] = component;
        for (int64_t stripe = 0; ost_indices && stripe < component.stripe_count; stripe++)
            ost_indices[record->stripes + stripe] =
                (int64_t)read_integer(ost_array, stripe * OST_DATA_SIZE + OST_INDEX_OFFSET, 4);
        record->components++;
        record->stripes += component.stripe_count;
    }
    return record->components > 0;
}

size_t drt_lustre_decode_layout(const void *attribute, size_t size, struct dlog_lustre_record *record,
                                size_t capacity)
{
    struct byte_range range = {attribute, size};
    struct dlog_lustre_record counts;
    if (!decode_components(range, &counts, NULL) || dlog_lustre_size(&counts) > capacity)
        return 0;
    decode_components(range, record,
                      (int64_t *)((struct dlog_lustre_component *)(record + 1) + counts.components));
    return dlog_lustre_size(record);
}
