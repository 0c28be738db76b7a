#include "darshan-log/build/builder.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/build/regions.h"
#include "darshan-log/build/trace-encode.h"

#include <errno.h>
#include <string.h>

enum { KEY_WORDS = offsetof(struct dlog_entry, offset) / sizeof(uint64_t) };

struct dlog_entry *dlog_builder_find_entry(const struct dlog_builder *builder, enum dlog_region region,
                                           uint64_t id, int64_t rank)
{
    const uint64_t key[KEY_WORDS] = {id, rank, region};
    struct dlog_entry *entry = dlog_hash_map_find_wide(&builder->entries, key, KEY_WORDS);
    return entry && !entry->deleted ? entry : NULL;
}

void *dlog_builder_allocate_record(struct dlog_builder *builder, enum dlog_region region, uint64_t id,
                                   int64_t rank, size_t size)
{
    const uint64_t key[KEY_WORDS] = {id, rank, region};
    size_t offset = builder->data.size, old_count = builder->entries.count;
    void *data = dlog_buffer_extend(&builder->data, (size + 7) & ~(size_t)7);
    builder->entries.row_size = sizeof(struct dlog_entry);
    struct dlog_entry *entry =
        data ? dlog_hash_map_find_or_insert_wide(&builder->entries, key, KEY_WORDS) : NULL;
    if (!entry) {
        builder->data.failed = true;
        return NULL;
    }
    builder->counts[region] += builder->entries.count - old_count;
    *entry = (struct dlog_entry){id, rank, region, offset, size};
    return data;
}

void *dlog_builder_grow_record(struct dlog_builder *builder, struct dlog_entry *entry, size_t size)
{
    if (size > entry->capacity) {
        size_t offset = builder->data.size, capacity = (size + entry->size + 7) & ~(size_t)7;
        void *data = dlog_buffer_extend(&builder->data, capacity);
        if (!data)
            return NULL;
        memcpy(data, dlog_builder_get_data(builder, entry), entry->size);
        entry->offset = offset;
        entry->capacity = capacity;
    }
    entry->size = size;
    return dlog_builder_get_data(builder, entry);
}

struct dlog_packed_regions {
    /* Avoids duplicate names: the records of one file in several modules are usually adjacent. */
    uint64_t last_name_id;
    struct dlog_deflater regions[DLOG_REGIONS];
};

/* A name is stored in the format of the log's name region: id, text and NUL. */
struct name_entry {
    uint64_t id;
    char text[DLOG_NAME_MAX + 1];
};

static size_t make_name_entry(struct name_entry *entry, uint64_t id, const char *name, size_t length)
{
    entry->id = id;
    return sizeof id + dlog_copy_as_valid_utf8(entry->text, sizeof entry->text, name, length, "") + 1;
}

void dlog_builder_set_name(struct dlog_builder *builder, uint64_t id, const char *name, size_t length)
{
    const struct dlog_entry *existing = dlog_builder_find_entry(builder, DLOG_NAMES, id, 0);
    if ((existing && existing->size > sizeof id + 1) ||
        (builder->packed && builder->packed->last_name_id == id))
        return;
    struct name_entry entry;
    size_t size = make_name_entry(&entry, id, name, length);
    void *copy = dlog_builder_allocate_record(builder, DLOG_NAMES, id, 0, size);
    if (copy)
        memcpy(copy, &entry, size);
}

void dlog_builder_keep_name(struct dlog_builder *builder, uint64_t id)
{
    struct dlog_entry *name = dlog_builder_find_entry(builder, DLOG_NAMES, id, 0);
    if (name)
        name->always_written = true;
}

uint64_t dlog_builder_add_text(struct dlog_builder *builder, const char *text)
{
    size_t length = strlen(text);
    uint64_t id = dlog_hash_bytes(text, length);
    dlog_builder_set_name(builder, id, text, length);
    return id;
}

void dlog_builder_add_record(struct dlog_builder *builder, enum dlog_region region, const dlog_word *record)
{
    const struct dlog_module *module = &dlog_modules[region];
    const struct dlog_entry *existing =
        dlog_builder_find_entry(builder, region, record[DLOG_ID].u, record[DLOG_RANK].i);
    if (existing) {
        dlog_merge_records(module, dlog_builder_get_data(builder, existing), record);
        return;
    }
    void *copy = dlog_builder_allocate_record(builder, region, record[DLOG_ID].u, record[DLOG_RANK].i,
                                              dlog_get_record_size(module));
    if (copy)
        memcpy(copy, record, dlog_get_record_size(module));
}

bool dlog_builder_pack_record(struct dlog_builder *builder, enum dlog_region region, const dlog_word *record,
                              const char *name, size_t length)
{
    enum { MIN_ENTRIES_FOR_PACKING = 1024 };
    uint64_t id = record[DLOG_ID].u;
    /* Of the trailer's records only META is packed. The other regions refer to texts, which encode_names must
     * find. */
    bool in_trailer = (int)region >= DLOG_SLOTS;
    if (!builder->packing_enabled || dlog_builder_count_entries(builder) < MIN_ENTRIES_FOR_PACKING ||
        (in_trailer && region != DLOG_META) ||
        dlog_builder_find_entry(builder, region, id, record[DLOG_RANK].i) ||
        dlog_builder_find_entry(builder, DLOG_NAMES, id, 0) ||
        (!builder->packed && !(builder->packed = dlog_allocate_pages(sizeof *builder->packed))))
        return false;
    struct dlog_packed_regions *packed = builder->packed;
    if (packed->last_name_id != id) {
        struct name_entry entry;
        dlog_deflater_write(&packed->regions[in_trailer ? DLOG_TEXTS : DLOG_NAMES], &entry,
                            make_name_entry(&entry, id, name, length));
        packed->last_name_id = in_trailer ? 0 : id;
    }
    packed->regions[region].has_records = true;
    dlog_deflater_write(&packed->regions[region], record, dlog_get_record_size(&dlog_modules[region]));
    return true;
}

struct dlog_bytes dlog_builder_get_packed_streams(struct dlog_builder *builder, enum dlog_region region)
{
    if (!builder->packed)
        return (struct dlog_bytes){0};
    struct dlog_deflater *deflater = &builder->packed->regions[region];
    dlog_deflater_finish(deflater);
    builder->data.failed |= deflater->output.failed;
    return (struct dlog_bytes){deflater->output.data, deflater->output.size};
}

struct dlog_heatmap *dlog_builder_get_heatmap(struct dlog_builder *builder, uint64_t id, int64_t rank)
{
    const struct dlog_entry *existing = dlog_builder_find_entry(builder, DLOG_HEATMAP, id, rank);
    if (existing)
        return dlog_builder_get_data(builder, existing);
    struct dlog_heatmap *map = dlog_builder_allocate_record(builder, DLOG_HEATMAP, id, rank, sizeof *map);
    if (map)
        map->origin_ns = builder->job.start_ns;
    return map;
}

bool dlog_is_shareable_region(enum dlog_region region)
{
    return region == DLOG_LUSTRE || (dlog_modules[region].word_count && region != DLOG_PROCESS);
}

static bool is_on_every_rank(const struct dlog_builder *builder, enum dlog_region region, uint64_t id)
{
    int64_t rank = 0;
    while (rank < builder->job.nprocs && dlog_builder_find_entry(builder, region, id, rank))
        rank++;
    return rank == builder->job.nprocs;
}

static void reduce_record(struct dlog_builder *builder, struct dlog_entry rank_zero_entry)
{
    const struct dlog_module *module = &dlog_modules[rank_zero_entry.region];
    dlog_word *shared = dlog_builder_allocate_record(builder, rank_zero_entry.region, rank_zero_entry.id,
                                                     DLOG_SHARED_RANK, rank_zero_entry.size);
    for (int64_t rank = 0; shared && rank < builder->job.nprocs; rank++) {
        struct dlog_entry *entry =
            dlog_builder_find_entry(builder, rank_zero_entry.region, rank_zero_entry.id, rank);
        dlog_word *record = dlog_builder_get_data(builder, entry);
        dlog_convert_to_shared_record(module, record);
        if (rank == 0)
            memcpy(shared, record, rank_zero_entry.size);
        else
            dlog_merge_shared_records(module, shared, rank, record, 1);
        entry->deleted = true;
    }
}

void dlog_builder_reduce_shared_records(struct dlog_builder *builder)
{
    for (size_t i = 0, count = dlog_builder_count_entries(builder); i < count; i++) {
        struct dlog_entry entry = *dlog_builder_get_entry(builder, i);
        if (entry.rank == 0 && !entry.deleted && dlog_is_shareable_region(entry.region) &&
            !dlog_builder_find_entry(builder, entry.region, entry.id, DLOG_SHARED_RANK) &&
            is_on_every_rank(builder, entry.region, entry.id))
            reduce_record(builder, entry);
    }
}

static void encode_name(struct dlog_builder *builder, uint64_t id, dlog_sink *sink, void *context)
{
    struct dlog_entry *name = dlog_builder_find_entry(builder, DLOG_NAMES, id, 0);
    if (name && !name->emitted) {
        name->emitted = true;
        sink(context, dlog_builder_get_data(builder, name), name->size);
    }
}

static void encode_names(struct dlog_builder *builder, bool for_trailer, dlog_sink *sink, void *context)
{
    for (size_t i = 0; i < dlog_builder_count_entries(builder); i++) {
        const struct dlog_entry *entry = dlog_builder_get_entry(builder, i);
        if (entry->always_written)
            encode_name(builder, entry->id, sink, context);
        if (entry->deleted || entry->region == DLOG_NAMES || (entry->region >= DLOG_SLOTS) != for_trailer)
            continue;
        encode_name(builder, entry->id, sink, context);
        const struct dlog_module *module = &dlog_modules[entry->region];
        const dlog_word *record = dlog_builder_get_data(builder, entry);
        for (uint32_t word = DLOG_FIRST_COUNTER; for_trailer && word < module->word_count; word++)
            if (module->counters[word].rule == DLOG_TEXT)
                encode_name(builder, record[word].u, sink, context);
    }
}

static void encode_heatmap(const struct dlog_builder *builder, const struct dlog_entry *entry,
                           dlog_sink *sink, void *context)
{
    struct dlog_heatmap_encoding record;
    size_t size = dlog_heatmap_encode(dlog_builder_get_data(builder, entry),
                                      builder->job.end_ns - builder->job.start_ns, &record);
    record.header.id = entry->id;
    record.header.rank = entry->rank;
    sink(context, &record, size);
}

void dlog_builder_encode_records(struct dlog_builder *builder, enum dlog_region region, dlog_sink *sink,
                                 void *context)
{
    if (region == DLOG_NAMES || region == DLOG_TEXTS) {
        encode_names(builder, region == DLOG_TEXTS, sink, context);
        return;
    }
    for (size_t i = 0; builder->counts[region] && i < dlog_builder_count_entries(builder); i++) {
        const struct dlog_entry *entry = dlog_builder_get_entry(builder, i);
        if (entry->region != region || entry->deleted || !entry->size)
            continue;
        if (region == DLOG_HEATMAP)
            encode_heatmap(builder, entry, sink, context);
        else
            sink(context, dlog_builder_get_data(builder, entry), entry->size);
    }
}

void dlog_builder_encode_region(struct dlog_builder *builder, enum dlog_region region, dlog_sink *sink,
                                void *context)
{
    dlog_builder_encode_records(builder, region, sink, context);
    if (dlog_get_trace_bit(region))
        dlog_encode_final_traces(builder, region, sink, context);
}

void dlog_builder_write_region(struct dlog_builder *builder, enum dlog_region region,
                               struct dlog_writer *writer)
{
    dlog_builder_encode_region(
        builder, region,
        dlog_is_trailer_trace(region) ? dlog_writer_put_incompressible_chunk : dlog_writer_put_chunk, writer);
    struct dlog_bytes packed = dlog_builder_get_packed_streams(builder, region);
    if (packed.size)
        dlog_writer_put_compressed(writer, packed.data, packed.size);
}

static void write_builder_region(void *builder, enum dlog_region region, struct dlog_writer *writer)
{
    dlog_builder_write_region(builder, region, writer);
}

void dlog_builder_write_log(struct dlog_builder *builder, struct dlog_writer *writer)
{
    enum { SMALL_LOG_SIZE = 1 << 14 };
    for (size_t i = 0; i < dlog_builder_count_entries(builder); i++)
        dlog_builder_get_entry(builder, i)->emitted = false;
    const struct dlog_trace_set *traces = &builder->traces;
    writer->deflater.is_small_input = builder->data.size < SMALL_LOG_SIZE && !traces->regions &&
                                      !traces->loaded[0].size && !traces->loaded[1].size;
    dlog_write_regions(writer, &builder->job, write_builder_region, builder);
    if (dlog_builder_has_failed(builder) && !writer->error)
        writer->error = ENOMEM;
}

bool dlog_builder_has_failed(const struct dlog_builder *builder)
{
    return builder->data.failed || dlog_trace_set_has_failed(&builder->traces);
}

void dlog_builder_free(struct dlog_builder *builder)
{
    dlog_hash_map_free(&builder->entries);
    dlog_buffer_free(&builder->data);
    dlog_trace_set_free(&builder->traces);
    for (int region = 0; builder->packed && region < DLOG_REGIONS; region++)
        dlog_deflater_free(&builder->packed->regions[region]);
    if (builder->packed)
        munmap(builder->packed, sizeof *builder->packed);
    builder->packed = NULL;
    memset(builder->counts, 0, sizeof builder->counts);
}
