#include "darshan-runtime/store/record-table.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/store/evict.h"
#include "darshan-runtime/store/filter.h"
#include "darshan-runtime/store/state-file.h"
#include "darshan-runtime/store/trace-buffer.h"

#include <string.h>

static _Atomic uint32_t *get_bucket(struct drt_record_table *table, uint64_t id)
{
    return &table->buckets[id & table->bucket_mask];
}

struct dlog_record *drt_find_record(const struct drt_process *process, enum dlog_region region, uint64_t id)
{
    /* Concurrent relinking can lead a reader without the lock from chain to chain indefinitely. */
    enum { MAX_CHAIN_STEPS = 1 << 12 };
    struct drt_record_table *table = atomic_load_explicit(&process->record_table, memory_order_acquire);
    uint32_t offset = likely(table) ? atomic_load_explicit(get_bucket(table, id), memory_order_acquire) : 0;
    for (int steps = 0; likely(offset) && steps < MAX_CHAIN_STEPS; steps++) {
        struct dlog_record *record = dlog_get_block_address(process->state_file, offset);
        if (likely(record->id == id && record->block.region == region))
            return record;
        offset = record->next_in_bucket;
    }
    return NULL;
}

void drt_link_record(struct drt_process *process, struct dlog_record *record)
{
    _Atomic uint32_t *bucket = get_bucket(process->record_table, record->id);
    atomic_store_explicit(&record->next_in_bucket, *bucket, memory_order_relaxed);
    atomic_store_explicit(bucket, dlog_get_block_offset(process->state_file, record), memory_order_release);
}

void drt_unlink_record(struct drt_process *process, struct dlog_record *record)
{
    _Atomic uint32_t *link = get_bucket(process->record_table, record->id);
    while (*link && dlog_get_block_address(process->state_file, *link) != record)
        link = &((struct dlog_record *)dlog_get_block_address(process->state_file, *link))->next_in_bucket;
    if (*link)
        atomic_store_explicit(link, record->next_in_bucket, memory_order_release);
}

uint64_t drt_compute_aggregate_id(dlog_aggregate_name buffer, const char *directory, size_t length)
{
    return dlog_hash_bytes(buffer, dlog_format_aggregate_name(buffer, directory, length));
}

static struct dlog_record *pin_existing_record(struct drt_process *process, enum dlog_region region,
                                               uint64_t id)
{
    struct dlog_record *record = drt_find_record(process, region, id);
    int32_t pins = record ? atomic_load_explicit(&record->pin_count, memory_order_relaxed) : -1;
    while (pins >= 0 && !atomic_compare_exchange_weak(&record->pin_count, &pins, pins + 1))
        ;
    if (unlikely(pins < 0))
        return NULL;
    if (likely(record->id == id && record->block.region == region && record->block.kind == DLOG_RECORD_BLOCK))
        return record;
    /* The record was evicted and its block reused between the lookup and the pin. */
    drt_unpin_record(record);
    return NULL;
}

void drt_mark_region_partial(struct drt_process *process, enum dlog_region region)
{
    uint64_t bit = (uint64_t)1 << ((int)region < DLOG_SLOTS ? region : DLOG_POSIX);
    __atomic_fetch_or(&process->state_file->partial, bit, __ATOMIC_RELAXED);
}

static size_t get_shard_size(enum dlog_region region)
{
    return sizeof(struct dlog_shard) + dlog_modules[region].word_count * sizeof(dlog_word);
}

static struct dlog_shard *add_shard(struct drt_process *process, struct dlog_record *record,
                                    const void *owner)
{
    enum dlog_region region = record->block.region;
    struct dlog_shard *shard = drt_allocate_block(process, DLOG_SHARD_BLOCK, region, get_shard_size(region));
    if (!shard) {
        drt_mark_region_partial(process, region);
        return NULL;
    }
    shard->owner = owner;
    shard->record = dlog_get_block_offset(process->state_file, record);
    shard->block.next = record->block.next;
    drt_publish_block(&shard->block, DLOG_SHARD_BLOCK);
    __atomic_store_n(&record->block.next, dlog_get_block_offset(process->state_file, shard),
                     __ATOMIC_RELEASE);
    return shard;
}

/* Sizes are rounded up to a power of two, so that a freed record can be reused for a name of another length.
 */
static size_t get_record_size(size_t name_length)
{
    size_t size = 2 * DLOG_CACHE_LINE_SIZE;
    while (size <= offsetof(struct dlog_record, name) + name_length)
        size *= 2;
    return size;
}

static struct dlog_record *add_record(struct drt_process *process, enum dlog_region region, uint64_t id,
                                      struct drt_name name, bool is_aggregate)
{
    struct drt_record_table *table = process->record_table;
    struct dlog_record *record =
        drt_allocate_block(process, DLOG_RECORD_BLOCK, region, get_record_size(name.length));
    if (!record) {
        drt_mark_region_partial(process, region);
        return NULL;
    }
    atomic_store_explicit(&record->id, id, memory_order_relaxed);
    record->block_size = 0;
    record->cost_bucket = UINT16_MAX;
    record->is_aggregate = is_aggregate;
    record->name_length = name.length;
    *(char *)mempcpy(record->name, name.text, name.length) = '\0';
    drt_publish_block(&record->block, DLOG_RECORD_BLOCK);
    atomic_store_explicit(&record->pin_count, 1, memory_order_release);
    drt_link_record(process, record);
    table->record_count++;
    table->file_record_counts[region] += !is_aggregate;
    return record;
}

static bool is_at_record_limit(const struct drt_record_table *table, enum dlog_region region)
{
    int64_t limit = (int)region < DLOG_SLOTS ? drt_settings.max_records[region] : 0;
    return limit && table->file_record_counts[region] >= limit;
}

/* Evicts records if necessary, and returns whether one more record may be added to `region`.
 *
 * Eviction scans every record, so it runs again only after record_count / 16 more requests. It never runs
 * after the state file is finalized: a concurrent reader would miss the counters that are being moved, and so
 * would the file if the process ended at that moment. */
static bool ensure_record_capacity(struct drt_process *process, enum dlog_region region, size_t name_length)
{
    enum { HEADROOM = 1 << 13 }; /* bytes for the new record, its shard and its overflow tables */
    struct drt_record_table *table = process->record_table;
    const struct drt_storage *storage = process->storage;
    if (!process->state_file->end_ns && table->added_since_eviction++ >= table->record_count / 16) {
        /* A freed block is reused only for its own size, so the file can reach the budget before the
         * allocated blocks do. */
        bool must_grow = process->state_file->used > storage->budget / 8 * 7 &&
                         !(drt_has_free_block(process, DLOG_SHARD_BLOCK, get_shard_size(region)) &&
                           drt_has_free_block(process, DLOG_RECORD_BLOCK, get_record_size(name_length)));
        bool is_full = storage->allocated_bytes + HEADROOM > storage->budget / (must_grow ? 3 : 1);
        if (is_full || is_at_record_limit(table, region)) {
            table->added_since_eviction = 0;
            table->has_evicted = true;
            drt_evict_records(process, is_full ? DLOG_REGIONS : region);
        }
    }
    return storage->allocated_bytes < storage->budget + storage->budget / 2 &&
           !is_at_record_limit(table, region);
}

static bool create_record_table(struct drt_process *process)
{
    size_t bucket_count = 1024;
    while (bucket_count * 512 < process->storage->budget)
        bucket_count *= 2;
    struct drt_record_table *table =
        dlog_allocate_pages(sizeof *table + bucket_count * sizeof *table->buckets);
    if (table) {
        table->bucket_mask = bucket_count - 1;
        atomic_store_explicit(&process->record_table, table, memory_order_release);
    } else {
        drt_mark_region_partial(process, DLOG_POSIX);
    }
    return table;
}

static struct dlog_record *pin_or_create_record_locked(struct drt_thread *thread, enum dlog_region region,
                                                       uint64_t id, struct drt_name name, bool is_aggregate)
{
    struct drt_process *process = thread->process;
    if (!drt_get_state_file(process) || (!process->record_table && !create_record_table(process)))
        return NULL;
    process->state_file->uses_files |= *name.text != '<' && !thread->in_lookup;
    if (drt_job.is_supervised || process->state_file->uses_files)
        drt_persist_state_file(process);
    struct dlog_record *record = pin_existing_record(process, region, id);
    if (record)
        return record;
    if (name.length && !ensure_record_capacity(process, region, name.length)) {
        process->state_file->evicted_count += !is_aggregate;
        name.length = 0;
        is_aggregate = true;
        id = drt_compute_aggregate_id(thread->aggregate_name, "", 0);
    }
    /* The eviction above may have created the requested aggregate record. */
    if (is_aggregate && (record = pin_existing_record(process, region, id)))
        return record;
    record = add_record(process, region, id, name, is_aggregate);
    /* Adding the thread's shard here saves the caller from locking again. Streams own the STDIO shards. */
    if (record && dlog_modules[region].word_count && region != DLOG_STDIO)
        add_shard(process, record, thread);
    return record;
}

struct record_request {
    struct drt_thread *thread;
    enum dlog_region region;
    uint64_t id;
    struct drt_name name;
    bool is_aggregate;
    struct dlog_record *record; /* the result */
};

static void serve_record_request(void *context)
{
    struct record_request *request = context;
    request->record = pin_or_create_record_locked(request->thread, request->region, request->id,
                                                  request->name, request->is_aggregate);
}

static NOINLINE struct dlog_record *pin_or_create_record(struct drt_thread *thread, enum dlog_region region,
                                                         uint64_t id, struct drt_name name, bool is_aggregate)
{
    struct record_request request = {thread, region, id, name, is_aggregate, NULL};
    drt_call_locked(thread->process, serve_record_request, &request);
    return request.record;
}

/* Applications often stat a file and then open it, or open it repeatedly, and comparing a name is faster than
 * hashing it. `last_record` is not pinned and may have been reused. It is therefore accepted only if its id,
 * read before the comparison, still maps to it. */
static struct dlog_record *pin_last_record(struct drt_thread *thread, enum dlog_region region,
                                           struct drt_name name)
{
    struct dlog_record *last = thread->last_record;
    uint64_t id = last ? last->id : 0;
    if (!last || last->name_length != name.length || memcmp(last->name, name.text, name.length) != 0)
        return NULL;
    struct dlog_record *record = pin_existing_record(thread->process, region, id);
    if (likely(record == last && !last->is_aggregate))
        return record;
    drt_unpin_record(record);
    return NULL;
}

/* Returns the pinned aggregate record of the directory of `name`, or null. Creating a record that is soon
 * evicted costs more than a typical metadata call. Every 32nd call returns null anyway, so that a frequently
 * used name eventually gets its own record. */
static NOINLINE struct dlog_record *pin_directory_aggregate(struct drt_thread *thread, struct drt_name name)
{
    enum { SAMPLING_INTERVAL = 32 };
    const struct drt_record_table *table = thread->process->record_table;
    const char *slash = table && table->has_evicted ? memrchr(name.text, '/', name.length) : NULL;
    if (!slash || drt_is_tracing_all_calls || ++thread->aggregated_name_count % SAMPLING_INTERVAL == 0)
        return NULL;
    struct dlog_record *record =
        pin_existing_record(thread->process, DLOG_POSIX,
                            drt_compute_aggregate_id(thread->aggregate_name, name.text, slash - name.text));
    if (record)
        thread->process->state_file->evicted_count++;
    return record;
}

static NOINLINE FLATTEN struct dlog_record *
pin_record_by_hash(struct drt_thread *thread, enum dlog_region region, struct drt_name name, bool path_only)
{
    uint64_t id = dlog_hash_bytes_inline(name.text, name.length);
    struct dlog_record *record = pin_existing_record(thread->process, region, id);
    if (record || drt_is_name_excluded(region, name))
        return thread->last_record = record;
    if (path_only && (record = pin_directory_aggregate(thread, name)))
        return record;
    return thread->last_record = pin_or_create_record(thread, region, id, name, false);
}

static struct dlog_record *pin_record_by_name(struct drt_thread *thread, enum dlog_region region,
                                              struct drt_name name, bool path_only)
{
    if (!name.length || name.length > DLOG_NAME_MAX || drt_tls.recording_suspended ||
        drt_job.recording_disabled)
        return NULL;
    return pin_last_record(thread, region, name) ?: pin_record_by_hash(thread, region, name, path_only);
}

struct dlog_record *drt_pin_record(struct drt_thread *thread, enum dlog_region region, struct drt_name name)
{
    return pin_record_by_name(thread, region, name, false);
}

struct dlog_record *drt_pin_path_only_record(struct drt_thread *thread, struct drt_name name)
{
    return pin_record_by_name(thread, DLOG_POSIX, name, true);
}

struct dlog_record *drt_pin_related_record(struct drt_thread *thread, enum dlog_region region,
                                           const struct dlog_record *record)
{
    return pin_existing_record(thread->process, region, record->id)
               ?: pin_or_create_record(thread, region, record->id,
                                       (struct drt_name){record->name, record->name_length},
                                       record->is_aggregate);
}

static void mark_file_use_locked(void *context)
{
    struct drt_process *process = context;
    process->state_file->uses_files = true;
    drt_persist_state_file(process);
}

COLD void drt_mark_file_use(struct drt_process *process)
{
    if (process->state_file && !process->state_file->uses_files)
        drt_call_locked(process, mark_file_use_locked, process);
}

void drt_end_lookup(struct drt_thread *thread, bool was_recorded)
{
    enum { FILE_USE_THRESHOLD = 100 }; /* Almost every program looks up some paths at start-up. */
    if (thread->in_lookup && was_recorded && ++thread->lookup_count == FILE_USE_THRESHOLD)
        drt_mark_file_use(thread->process);
    thread->in_lookup = false;
}

uint64_t drt_intern_text(struct drt_thread *thread, struct drt_name text)
{
    text.length = MIN(text.length, DLOG_NAME_MAX);
    uint64_t id = dlog_hash_bytes(text.text, text.length);
    const struct dlog_record *record = drt_find_record(thread->process, DLOG_TEXTS, id);
    if (!record && text.length)
        record = pin_or_create_record(thread, DLOG_TEXTS, id, text, false);
    return record && !record->is_aggregate ? id : 0;
}

struct shard_request {
    struct drt_process *process;
    struct dlog_record *record;
    const void *owner;
    struct dlog_shard *shard; /* the result */
};

static void serve_shard_request(void *context)
{
    struct shard_request *request = context;
    struct drt_process *process = request->process;
    /* If another thread closed the descriptor during the call, the record lost its pin and may be evicted. */
    if (request->record->block.kind == DLOG_RECORD_BLOCK)
        request->shard = add_shard(process, request->record, request->owner);
    process->state_file->process[PROCESS_THREADS].i = process->thread_count;
}

NOINLINE struct dlog_shard *drt_get_owner_shard(struct drt_process *process, struct dlog_record *record,
                                                const void *owner)
{
    const struct dlog_state_file *state = process->state_file;
    if (!state || (uintptr_t)record - (uintptr_t)state >= process->storage->reserved_size)
        return NULL;
    uint32_t record_offset = dlog_get_block_offset(state, record),
             offset = __atomic_load_n(&record->block.next, __ATOMIC_ACQUIRE);
    for (struct dlog_shard *shard;
         offset && (shard = dlog_get_block_address(state, offset))->record == record_offset;
         offset = shard->block.next)
        if (shard->owner == owner)
            return shard;
    struct shard_request request = {process, record, owner, NULL};
    drt_call_locked(process, serve_shard_request, &request);
    return request.shard;
}
