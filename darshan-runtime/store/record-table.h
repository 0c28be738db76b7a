/* The hash table of records. A record holds the counters of one file name in one region of the log. The
 * counters are split into shards, one for each thread or stream that updates them.
 *
 * Finding a record takes no lock; creating one does. A record must be pinned (reference-counted) while it or
 * any of its shards is in use. An unpinned record can be evicted: see evict.h. */
#ifndef DARSHAN_RUNTIME_STORE_RECORD_TABLE_H
#define DARSHAN_RUNTIME_STORE_RECORD_TABLE_H

#include "darshan-runtime/process/thread.h"

/* A file name, which need not be NUL-terminated. */
struct drt_name {
    const char *text;
    size_t length; /* length in bytes; 0 if there is no name */
};

struct drt_record_table {
    size_t bucket_mask;
    size_t record_count, added_since_eviction;
    _Atomic bool has_evicted;
    int64_t file_record_counts[DLOG_REGIONS]; /* records in each region, excluding aggregate records */
    _Atomic uint32_t buckets[];               /* the offset of each chain's first record in the state file */
};

/* Returns the pinned record of `name`, and creates it if necessary. Returns null if the name is excluded. If
 * eviction cannot free enough memory, returns the aggregate record of the root directory. */
struct dlog_record *drt_pin_record(struct drt_thread *thread, enum dlog_region region, struct drt_name name);
/* Like drt_pin_record, for a POSIX call that does not open the file. If `name` has no record and its
 * directory has an aggregate record, usually returns the aggregate record. */
struct dlog_record *drt_pin_path_only_record(struct drt_thread *thread, struct drt_name name);
/* Returns the pinned record in `region` that has the same name as the pinned `record`; or null. */
struct dlog_record *drt_pin_related_record(struct drt_thread *thread, enum dlog_region region,
                                           const struct dlog_record *record);
/* Stores a string that a counter with merge rule TEXT refers to. Returns its id, or 0 on failure. */
uint64_t drt_intern_text(struct drt_thread *thread, struct drt_name text);

/* Records in the state file, which must exist, that the counters of `region` are incomplete. */
void drt_mark_region_partial(struct drt_process *process, enum dlog_region region);

/* Marks the process as one that uses files. A process without this mark leaves no log and gets no rank.
 * Creating a record sets the mark too, unless `thread->in_lookup` is set. */
void drt_mark_file_use(struct drt_process *process);
/* Clears `thread->in_lookup`. A thread's 100th recorded lookup marks the process as one that uses files. */
void drt_end_lookup(struct drt_thread *thread, bool was_recorded);

/* Prefetches `size` bytes for writing. `address` need not be valid. */
ALWAYS_INLINE void drt_prefetch_range(const void *address, size_t size)
{
#pragma GCC unroll 16
    for (size_t offset = 0; offset < size; offset += DLOG_CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)address + offset, 1);
}

/* Adds a pin to a record that is already pinned, and returns the record. */
static inline struct dlog_record *drt_add_pin(struct dlog_record *record)
{
    atomic_fetch_add_explicit(&record->pin_count, 1, memory_order_relaxed);
    return record;
}

/* Releases one pin of `record`, which may be null. */
static inline void drt_unpin_record(struct dlog_record *record)
{
    if (record)
        atomic_fetch_sub_explicit(&record->pin_count, 1, memory_order_release);
}

/* Returns the name of `record`, or an empty name for an aggregate record. */
static inline struct drt_name drt_get_record_name(const struct dlog_record *record)
{
    return (struct drt_name){record->name, record->is_aggregate ? 0 : record->name_length};
}

/* Returns the shard of `record` that `owner` updates, and creates it if necessary. Returns null if memory is
 * exhausted or `record` belongs to an earlier state file. */
struct dlog_shard *drt_get_owner_shard(struct drt_process *process, struct dlog_record *record,
                                       const void *owner);

ALWAYS_INLINE struct dlog_shard **drt_get_shard_cache_entry(struct drt_thread *thread,
                                                            const struct dlog_record *record)
{
    _Static_assert(DRT_SHARD_CACHE_SIZE == 1 << (32 - 25), "the 7-bit hash requires a cache of 128 entries");
    return &thread->shard_cache[(uint32_t)(uintptr_t)record * 0x9E3779B1U >> 25];
}

/* Returns the thread's shard of `record` if it is in the thread's cache, and otherwise null. */
ALWAYS_INLINE struct dlog_shard *drt_find_cached_shard(struct drt_thread *thread,
                                                       const struct dlog_record *record)
{
    struct dlog_shard *shard = *drt_get_shard_cache_entry(thread, record);
    uintptr_t offset = (uintptr_t)record - (uintptr_t)thread->process->state_file;
    return likely(shard && shard->record == offset && shard->owner == thread) ? shard : NULL;
}

/* Returns the thread's shard of `record`, or null in the same cases as drt_get_owner_shard. */
ALWAYS_INLINE struct dlog_shard *drt_get_shard(struct drt_thread *thread, struct dlog_record *record)
{
    return drt_find_cached_shard(thread, record)
               ?: (*drt_get_shard_cache_entry(thread, record) =
                       drt_get_owner_shard(thread->process, record, thread));
}

/* Returns the record id of the aggregate record of `directory`. `buffer` is scratch space. */
uint64_t drt_compute_aggregate_id(dlog_aggregate_name buffer, const char *directory, size_t length);

/* Returns a record without pinning it, or null. A caller that does not hold the process lock can miss an
 * existing record, or get one that is being evicted. */
struct dlog_record *drt_find_record(const struct drt_process *process, enum dlog_region region, uint64_t id);
/* Insert `record` into its hash chain, and remove it. The caller holds the process lock. */
void drt_link_record(struct drt_process *process, struct dlog_record *record);
void drt_unlink_record(struct drt_process *process, struct dlog_record *record);

#endif
