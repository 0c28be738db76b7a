#include "darshan-util/support/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct dlog_arena_block {
    struct dlog_arena_block *previous;
    size_t used, capacity;
    uint64_t data[];
};

/* Each block is twice as large as the previous one, up to MAX_BLOCK_SIZE, unless one request is larger. */
enum { FIRST_BLOCK_SIZE = 16 << 10, MAX_BLOCK_SIZE = 1 << 20 };

bool dlog_arena_account_memory(struct dlog_arena *arena, size_t size)
{
    arena->total_size += size;
    return !arena->max_size || arena->total_size <= arena->max_size;
}

static struct dlog_arena_block *add_block(struct dlog_arena *arena, size_t min_capacity)
{
    struct dlog_arena_block *previous = arena->last_block;
    size_t capacity = previous ? MIN(2 * previous->capacity, MAX_BLOCK_SIZE) : FIRST_BLOCK_SIZE;
    capacity = roundup(MAX(capacity, min_capacity), sizeof(uint64_t));
    if (min_capacity > PTRDIFF_MAX || !dlog_arena_account_memory(arena, capacity))
        return NULL;
    struct dlog_arena_block *block = calloc(1, sizeof *block + capacity);
    if (!block)
        return NULL;
    block->previous = previous;
    block->capacity = capacity;
    return arena->last_block = block;
}

/* `alignment` is at most 8. Capacities are multiples of 8, so the aligned offset is within the block. */
static inline void *allocate_aligned(struct dlog_arena *arena, size_t size, size_t alignment)
{
    struct dlog_arena_block *block = arena->last_block;
    size_t offset = block ? roundup(block->used, alignment) : 0;
    if (!block || block->capacity - offset < size) {
        block = add_block(arena, size);
        if (!block)
            return NULL;
        offset = 0;
    }
    block->used = offset + size;
    return (char *)block->data + offset;
}

void *dlog_arena_allocate(struct dlog_arena *arena, size_t size)
{
    return allocate_aligned(arena, size, sizeof(uint64_t));
}

char *dlog_arena_copy_string(struct dlog_arena *arena, const char *text, size_t length)
{
    /* Blocks are zeroed, so the terminating NUL is already there. */
    char *copy = allocate_aligned(arena, length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

void dlog_arena_free(struct dlog_arena *arena)
{
    while (arena->last_block) {
        struct dlog_arena_block *block = arena->last_block;
        arena->last_block = block->previous;
        free(block);
    }
    arena->total_size = 0;
}
