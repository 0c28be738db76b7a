/* A hash map of fixed-size rows, stored contiguously in insertion order. Each row begins with its key: one
 * uint64_t, or `key_words` of them for the _wide functions. Rows cannot be removed individually.
 *
 * A map initialized as {.row_size = sizeof(struct row)} takes its memory from mmap and never calls malloc, so
 * the runtime can use it in a signal handler. The tools use DLOG_HEAP_HASH_MAP, which needs no system call
 * for a small map. */
#ifndef DARSHAN_LOG_BASE_HASH_MAP_H
#define DARSHAN_LOG_BASE_HASH_MAP_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct dlog_hash_map {
    size_t row_size; /* bytes in each row; a multiple of 8 */
    size_t count, capacity;
    char *rows;      /* one allocation, which also holds `slots` */
    uint32_t *slots; /* the open-addressed index, of 2 * `capacity` elements */
    uint64_t multiplier;
    int shift;
    void *(*reallocate)(void *memory, size_t size); /* the allocator; both functions are null for mmap */
    void (*deallocate)(void *memory);
};

/* An empty map with rows of `size` bytes that allocates with realloc. */
#define DLOG_HEAP_HASH_MAP(size) \
    ((struct dlog_hash_map){.row_size = (size), .reallocate = realloc, .deallocate = free})

/* Returns the row that was inserted as number `index`, counted from 0. */
static inline void *dlog_hash_map_get_row(const struct dlog_hash_map *map, size_t index)
{
    return map->rows + index * map->row_size;
}

static inline size_t dlog_hash_map_get_index(const struct dlog_hash_map *map, const void *row)
{
    return ((const char *)row - map->rows) / map->row_size;
}

/* Returns an upper estimate of the bytes that one row occupies, including its share of the index. */
static inline size_t dlog_hash_map_estimate_row_bytes(const struct dlog_hash_map *map)
{
    return map->row_size + 4 * sizeof *map->slots;
}

/* Returns the row with `key`, or null. */
void *dlog_hash_map_find(const struct dlog_hash_map *map, uint64_t key);
void *dlog_hash_map_find_wide(const struct dlog_hash_map *map, const uint64_t *key, size_t key_words);

/* Returns the row with `key`. If there is none, appends one that is zero except for its key, which increments
 * `count`. Returns null if allocation fails. Invalidates all earlier pointers to rows. */
void *dlog_hash_map_find_or_insert(struct dlog_hash_map *map, uint64_t key);
void *dlog_hash_map_find_or_insert_wide(struct dlog_hash_map *map, const uint64_t *key, size_t key_words);

/* Removes all rows and keeps the memory. */
void dlog_hash_map_clear(struct dlog_hash_map *map);
/* Frees the memory. The map stays usable, with the same row size and allocator. */
void dlog_hash_map_free(struct dlog_hash_map *map);

#endif
