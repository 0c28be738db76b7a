#include "darshan-log/base/hash-map.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"

#include <errno.h>
#include <string.h>

/* An empty slot is 0. In any other, the bits of get_slot_mask hold a row index plus 1, and the remaining bits
 * hold part of the key's hash, so that a probe rarely has to load a row with a different key. */

enum { INITIAL_HEAP_CAPACITY = 64, INITIAL_MMAP_CAPACITY = 256, MAX_UNSEEDED_CAPACITY = 1024 };

/* Inlined so that the loops over `key_words` disappear for one-word keys. */
#define SPECIALIZED static inline __attribute__((always_inline))

static uint32_t get_slot_mask(const struct dlog_hash_map *map)
{
    return 2 * map->capacity - 1;
}

static size_t get_allocation_size(const struct dlog_hash_map *map, size_t capacity)
{
    return capacity * (map->row_size + 2 * sizeof *map->slots);
}

SPECIALIZED uint64_t hash_key(const struct dlog_hash_map *map, const uint64_t *key, size_t key_words)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < key_words; i++) {
        hash = (hash ^ key[i]) * map->multiplier;
        hash ^= hash >> 32;
    }
    return hash * map->multiplier;
}

SPECIALIZED bool has_key(const uint64_t *row, const uint64_t *key, size_t key_words)
{
    for (size_t i = 0; i < key_words; i++)
        if (row[i] != key[i])
            return false;
    return true;
}

static void *get_slot_row(const struct dlog_hash_map *map, uint32_t slot)
{
    return dlog_hash_map_get_row(map, (slot & get_slot_mask(map)) - 1);
}

static uint32_t make_slot(const struct dlog_hash_map *map, uint64_t hash, size_t row_index)
{
    return ((uint32_t)hash & ~get_slot_mask(map)) | (row_index + 1);
}

/* Returns the slot of `key`, or the empty slot where it belongs. */
SPECIALIZED uint32_t *find_slot(const struct dlog_hash_map *map, const uint64_t *key, size_t key_words,
                                uint64_t hash)
{
    const uint32_t mask = get_slot_mask(map);
    for (size_t i = hash >> map->shift;; i = (i + 1) & mask) {
        uint32_t slot = map->slots[i];
        if (!slot || ((slot ^ (uint32_t)hash) <= mask && has_key(get_slot_row(map, slot), key, key_words)))
            return &map->slots[i];
    }
}

static void *resize_allocation(const struct dlog_hash_map *map, size_t capacity)
{
    size_t size = get_allocation_size(map, capacity);
    if (capacity > INT32_MAX || map->row_size > UINT32_MAX) {
        errno = ENOMEM;
        return NULL;
    }
    if (map->reallocate)
        return map->reallocate(map->rows, size);
    return dlog_resize_pages(map->rows, get_allocation_size(map, map->capacity), size);
}

static bool grow_map(struct dlog_hash_map *map, size_t key_words)
{
    /* The unused rows of a mapping take no physical memory, so it grows in larger steps and rehashes less
     * often. */
    size_t capacity = map->reallocate ? MAX(2 * map->capacity, (size_t)INITIAL_HEAP_CAPACITY)
                                      : MAX(4 * map->capacity, (size_t)INITIAL_MMAP_CAPACITY);
    char *rows = resize_allocation(map, capacity);
    if (!rows)
        return false;
    map->rows = rows;
    map->capacity = capacity;
    map->slots = memset(dlog_hash_map_get_row(map, capacity), 0, 2 * capacity * sizeof *map->slots);
    map->shift = __builtin_clzll(capacity);
    /* Keys come from untrusted logs. A random multiplier prevents crafted collisions in a large map. */
    map->multiplier = capacity > MAX_UNSEEDED_CAPACITY ? dlog_generate_random_id() : 0x9E3779B97F4A7C15U;
    for (size_t row_index = 0; row_index < map->count; row_index++) {
        uint64_t hash = hash_key(map, dlog_hash_map_get_row(map, row_index), key_words);
        size_t i = hash >> map->shift;
        while (map->slots[i])
            i = (i + 1) & get_slot_mask(map);
        map->slots[i] = make_slot(map, hash, row_index);
    }
    return true;
}

SPECIALIZED void *find_row(const struct dlog_hash_map *map, const uint64_t *key, size_t key_words)
{
    uint32_t slot = map->count ? *find_slot(map, key, key_words, hash_key(map, key, key_words)) : 0;
    return slot ? get_slot_row(map, slot) : NULL;
}

SPECIALIZED void *find_or_insert_row(struct dlog_hash_map *map, const uint64_t *key, size_t key_words)
{
    if (map->count == map->capacity && !grow_map(map, key_words))
        return NULL;
    uint64_t hash = hash_key(map, key, key_words);
    uint32_t *slot = find_slot(map, key, key_words, hash);
    if (*slot)
        return get_slot_row(map, *slot);
    void *row = memset(dlog_hash_map_get_row(map, map->count), 0, map->row_size);
    *slot = make_slot(map, hash, map->count++);
    return memcpy(row, key, key_words * sizeof *key);
}

void *dlog_hash_map_find(const struct dlog_hash_map *map, uint64_t key)
{
    return find_row(map, &key, 1);
}

void *dlog_hash_map_find_wide(const struct dlog_hash_map *map, const uint64_t *key, size_t key_words)
{
    return find_row(map, key, key_words);
}

void *dlog_hash_map_find_or_insert(struct dlog_hash_map *map, uint64_t key)
{
    return find_or_insert_row(map, &key, 1);
}

void *dlog_hash_map_find_or_insert_wide(struct dlog_hash_map *map, const uint64_t *key, size_t key_words)
{
    return find_or_insert_row(map, key, key_words);
}

void dlog_hash_map_clear(struct dlog_hash_map *map)
{
    if (map->count)
        memset(map->slots, 0, 2 * map->capacity * sizeof *map->slots);
    map->count = 0;
}

void dlog_hash_map_free(struct dlog_hash_map *map)
{
    if (map->deallocate)
        map->deallocate(map->rows);
    else if (map->rows)
        munmap(map->rows, get_allocation_size(map, map->capacity));
    map->rows = NULL;
    map->slots = NULL;
    map->count = map->capacity = 0;
}
