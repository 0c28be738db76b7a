#include "darshan-runtime/store/handle-map.h"

#include <string.h>

enum { BUCKET_BITS = 10 };

/* Entries are never unlinked. A removed entry has the key 0, and the next key in its bucket reuses it. */
struct handle_entry {
    _Atomic uint64_t key;
    struct handle_entry *next;
    max_align_t value[];
};

struct drt_handle_table {
    const struct drt_process *process; /* the table is stale unless this is the current process */
    struct handle_entry *_Atomic buckets[1 << BUCKET_BITS];
};

static struct handle_entry *_Atomic *get_bucket(struct drt_handle_table *table, uint64_t key)
{
    return &table->buckets[key * 0x9E3779B97F4A7C15U >> (64 - BUCKET_BITS)];
}

void *drt_handle_map_find(const struct drt_handle_map *map, uint64_t key)
{
    struct drt_handle_table *table = map->table;
    if (!table || table->process != drt_current.process || !key)
        return NULL;
    struct handle_entry *entry = *get_bucket(table, key);
    while (entry && entry->key != key)
        entry = entry->next;
    return entry ? entry->value : NULL;
}

/* Returns the table of `process`, which replaces a stale one; or null. */
static struct drt_handle_table *get_table(struct drt_handle_map *map, struct drt_process *process)
{
    struct drt_handle_table *table = map->table, *new_table = NULL;
    while (!table || table->process != process) {
        if (process != drt_current.process ||
            !(new_table = new_table ?: drt_allocate_memory(process, sizeof *table)))
            return NULL;
        new_table->process = process;
        if (atomic_compare_exchange_strong(&map->table, &table, new_table))
            return new_table;
    }
    return table;
}

void *drt_handle_map_add(struct drt_handle_map *map, struct drt_process *process, uint64_t key,
                         size_t value_size)
{
    struct drt_handle_table *table = get_table(map, process);
    if (!table || !key)
        return NULL;
    struct handle_entry *_Atomic *bucket = get_bucket(table, key), *entry;
    for (entry = *bucket; entry; entry = entry->next) {
        uint64_t free_key = 0;
        if (!entry->key && atomic_compare_exchange_strong(&entry->key, &free_key, key))
            return memset(entry->value, 0, value_size);
    }
    if (!(entry = drt_allocate_memory(process, sizeof *entry + value_size)))
        return NULL;
    entry->key = key;
    entry->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &entry->next, entry))
        ;
    return entry->value;
}

void drt_handle_map_remove(void *value)
{
    struct handle_entry *entry = (void *)((char *)value - offsetof(struct handle_entry, value));
    atomic_store_explicit(&entry->key, 0, memory_order_release);
}
