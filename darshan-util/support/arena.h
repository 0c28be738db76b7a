/* An arena allocator: many small allocations from a list of blocks that are freed together. */
#ifndef DARSHAN_UTIL_SUPPORT_ARENA_H
#define DARSHAN_UTIL_SUPPORT_ARENA_H

#include <stdbool.h>
#include <stddef.h>

/* A zero-initialized arena is empty and has no size limit. */
struct dlog_arena {
    struct dlog_arena_block *last_block;
    size_t total_size; /* bytes in all blocks, plus those added by dlog_arena_account_memory */
    size_t max_size;   /* the limit on total_size, or 0 for none */
};

/* Returns zeroed memory aligned to 8 bytes, or NULL if allocation fails or would exceed max_size. */
void *dlog_arena_allocate(struct dlog_arena *arena, size_t size);

/* Copies `length` bytes and appends a NUL, without alignment padding. Fails like dlog_arena_allocate. */
char *dlog_arena_copy_string(struct dlog_arena *arena, const char *text, size_t length);

/* Adds `size` bytes that were allocated elsewhere, such as hash table rows, to total_size, so that one limit
 * covers both. Returns false if total_size then exceeds max_size. */
bool dlog_arena_account_memory(struct dlog_arena *arena, size_t size);

/* Frees all blocks and resets total_size. The arena can be used again. */
void dlog_arena_free(struct dlog_arena *arena);

#endif
