/* A log in memory, assembled from state files and other logs, with one record for each region, id and rank.
 *
 * A builder must be zero-initialized. Set `job.start_ns` before adding records, because their timestamps are
 * relative to it. Adding a record or a name invalidates pointers to entries and records. An allocation
 * failure is recorded, and becomes the writer's error when the log is written. */
#ifndef DARSHAN_LOG_BUILD_BUILDER_H
#define DARSHAN_LOG_BUILD_BUILDER_H

#include "darshan-log/base/hash.h"
#include "darshan-log/build/trace-set.h"
#include "darshan-log/build/writer.h"
#include "darshan-log/format/heatmap.h"
#include "darshan-log/format/merge.h"
#include "darshan-log/format/rank-stats.h"

/* Locates one record or name. The first three members are its hash key. */
struct dlog_entry {
    uint64_t id;
    int64_t rank;
    int64_t region;                /* an enum dlog_region; DLOG_NAMES for every name and text */
    size_t offset, size, capacity; /* the entry's byte range in the builder's `data` */
    bool deleted;                  /* the record is omitted from lookups and from the log */
    bool emitted;                  /* the name is already in the log */
    bool always_written;           /* the name is written even if no record refers to it */
};

struct dlog_builder {
    struct dlog_job job;
    struct dlog_hash_map entries; /* one struct dlog_entry for each record and name */
    struct dlog_buffer data;
    size_t counts[DLOG_REGIONS]; /* entries of each region, including deleted ones */
    struct dlog_trace_set traces;
    /* Enables dlog_builder_pack_record. The caller may set this only if it adds one state file and nothing
     * after it.
     */
    bool packing_enabled;
    struct dlog_packed_regions *packed;
};

static inline size_t dlog_builder_count_entries(const struct dlog_builder *builder)
{
    return builder->entries.count;
}

static inline struct dlog_entry *dlog_builder_get_entry(const struct dlog_builder *builder, size_t index)
{
    return (struct dlog_entry *)builder->entries.rows + index;
}

static inline void *dlog_builder_get_data(const struct dlog_builder *builder, const struct dlog_entry *entry)
{
    return builder->data.data + entry->offset;
}

/* Returns null if there is no such entry, or if it is deleted. */
struct dlog_entry *dlog_builder_find_entry(const struct dlog_builder *builder, enum dlog_region region,
                                           uint64_t id, int64_t rank);
/* Returns `size` zeroed bytes for a record, which replaces any record with the same key. Returns null if
 * allocation fails. */
void *dlog_builder_allocate_record(struct dlog_builder *builder, enum dlog_region region, uint64_t id,
                                   int64_t rank, size_t size);
/* Grows a record to `size` bytes and keeps its content, in amortized constant time for each byte. Returns the
 * record, or null if allocation fails. */
void *dlog_builder_grow_record(struct dlog_builder *builder, struct dlog_entry *entry, size_t size);

/* Sets the name of `id`, unless it already has one that is not empty. A name is written only if a record
 * refers to it. */
void dlog_builder_set_name(struct dlog_builder *builder, uint64_t id, const char *name, size_t length);
/* Marks the name of `id` to be written even if no record refers to it. */
void dlog_builder_keep_name(struct dlog_builder *builder, uint64_t id);
/* Adds `text` as a name whose id is its hash, and returns that id. */
uint64_t dlog_builder_add_text(struct dlog_builder *builder, const char *text);

/* Adds a record of plain counters, or merges it into the existing record with its id and rank. */
void dlog_builder_add_record(struct dlog_builder *builder, enum dlog_region region, const dlog_word *record);
/* If packing is enabled and the builder has many entries, compresses `record` and its name immediately, so
 * that a large state file is not held in memory twice. Returns false if the caller must add the record
 * instead, as it must if the record or its name already has an entry. */
bool dlog_builder_pack_record(struct dlog_builder *builder, enum dlog_region region, const dlog_word *record,
                              const char *name, size_t length);
/* Returns the zlib streams of the packed records of `region`. In the log they follow the encoded records. */
struct dlog_bytes dlog_builder_get_packed_streams(struct dlog_builder *builder, enum dlog_region region);
/* Returns the heat map of `id` and `rank`, and creates it if there is none. Returns null if allocation fails.
 */
struct dlog_heatmap *dlog_builder_get_heatmap(struct dlog_builder *builder, uint64_t id, int64_t rank);

/* Returns whether the records of `region` for one id become a shared record when every rank has one. */
bool dlog_is_shareable_region(enum dlog_region region);
/* Reduces the records of each id that every rank has to one shared record. The builder must hold all
 * `job.nprocs` ranks. */
void dlog_builder_reduce_shared_records(struct dlog_builder *builder);

/* Sends the uncompressed content of `region`, except for packed records, to `sink`. DLOG_NAMES must be
 * encoded before DLOG_TEXTS. */
void dlog_builder_encode_region(struct dlog_builder *builder, enum dlog_region region, dlog_sink *sink,
                                void *context);
/* Like dlog_builder_encode_region, but omits the contents of `builder->traces`. */
void dlog_builder_encode_records(struct dlog_builder *builder, enum dlog_region region, dlog_sink *sink,
                                 void *context);
/* Writes the job and all regions. The caller opens and publishes `writer`. */
void dlog_builder_write_log(struct dlog_builder *builder, struct dlog_writer *writer);
/* Adds the content of `region` to `writer`, which must already be in that region. */
void dlog_builder_write_region(struct dlog_builder *builder, enum dlog_region region,
                               struct dlog_writer *writer);

/* Returns whether any allocation has failed. */
bool dlog_builder_has_failed(const struct dlog_builder *builder);
/* Frees the records, names and traces. `builder->job` is unchanged. */
void dlog_builder_free(struct dlog_builder *builder);

#endif
