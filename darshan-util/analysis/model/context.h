/* The state that the steps of an analysis share, and their memory allocation. A failed allocation jumps to
 * `out_of_memory`, so no step checks for one. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_CONTEXT_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_CONTEXT_H

#include "darshan-log/base/hash-map.h"
#include "darshan-util/analysis/model/analysis.h"
#include "darshan-util/include/darshan-reader.h"

#include <setjmp.h>

enum { KIB = 1024, MIB = 1024 * KIB };

/* A map from 64-bit keys to objects in the arena, in insertion order. Unlike the rows of the hash map, the
 * objects never move. */
struct object_map {
    struct dlog_hash_map entries;
    struct object_map *next_initialized;
};

struct object_map_entry {
    uint64_t key;
    void *object;
};

struct analysis_context {
    struct analysis *analysis;
    struct dlog_reader *reader;
    jmp_buf out_of_memory;
    int64_t nprocs; /* at least 1 */
    struct object_map files, datasets, ranks, directories, file_systems, strings, hosts, trace_series,
        access_sizes[DLOG_IO_LAYER_COUNT];
    struct object_map *initialized_maps;      /* the list of the maps above that context_free must free */
    struct analysis_rank **accumulated_ranks; /* the ranks whose `accumulated_seconds` is not 0 */
    size_t accumulated_rank_count, accumulated_rank_capacity;
    dlog_word *zero_layer_record; /* the default value of every analysis_attribution.layers element */
    double outermost_rank_seconds[DLOG_IO_LAYER_COUNT];
    double unmatched_object_seconds; /* replaces analysis_file.unmatched_rank_seconds for layers that use
                                        object ids */
    double concurrency; /* the mean number of processes in I/O at the same time; 0 for an MPI job or a single
                           process */
};

/* Abandons the analysis for lack of memory. */
_Noreturn void context_abort(struct analysis_context *context);

/* These allocate in the arena of the analysis. The memory is zeroed, and strings are NUL-terminated. */
void *context_allocate(struct analysis_context *context, size_t size);
char *context_copy_string(struct analysis_context *context, const char *text, size_t length);
__attribute__((format(printf, 2, 3))) char *context_format(struct analysis_context *context,
                                                           const char *format, ...);

/* Returns the log's name for `id`, or "" if it has none. The string belongs to the reader. */
const char *context_get_name(struct analysis_context *context, uint64_t id);
/* Like context_get_name, but returns a copy in the arena, which all calls with the same `id` share. */
const char *context_intern_name(struct analysis_context *context, uint64_t id);

/* Returns the object with `key`. If there is none, inserts a zeroed object of `size` bytes. Sets `*is_new`
 * accordingly, unless `is_new` is null. */
void *context_find_or_insert(struct analysis_context *context, struct object_map *map, uint64_t key,
                             size_t size, bool *is_new);
/* Initializes the hash map inside `map` on first use, with rows of `row_size` bytes, and returns it. */
struct dlog_hash_map *context_init_map(struct analysis_context *context, struct object_map *map,
                                       size_t row_size);

/* Frees the temporary data of the context, but not the analysis. */
void context_free(struct analysis_context *context);

/* Returns null if `key` is absent. */
static inline void *object_map_find(const struct object_map *map, uint64_t key)
{
    const struct object_map_entry *entry = dlog_hash_map_find(&map->entries, key);
    return entry ? entry->object : NULL;
}

static inline size_t object_map_get_count(const struct object_map *map)
{
    return map->entries.count;
}

/* Returns the object that was inserted as number `index`. */
static inline void *object_map_get(const struct object_map *map, size_t index)
{
    return ((const struct object_map_entry *)map->entries.rows)[index].object;
}

#endif
