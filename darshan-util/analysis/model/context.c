#include "darshan-util/analysis/model/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void context_abort(struct analysis_context *context)
{
    longjmp(context->out_of_memory, 1);
}

static void *check_allocation(struct analysis_context *context, void *memory)
{
    if (!memory)
        context_abort(context);
    return memory;
}

void *context_allocate(struct analysis_context *context, size_t size)
{
    return check_allocation(context, dlog_arena_allocate(&context->analysis->arena, size));
}

char *context_copy_string(struct analysis_context *context, const char *text, size_t length)
{
    return check_allocation(context, dlog_arena_copy_string(&context->analysis->arena, text, length));
}

char *context_format(struct analysis_context *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = context_allocate(context, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

const char *context_get_name(struct analysis_context *context, uint64_t id)
{
    const char *name = dlog_reader_name(context->reader, id);
    return name ? name : "";
}

const char *context_intern_name(struct analysis_context *context, uint64_t id)
{
    const char **copy = context_find_or_insert(context, &context->strings, id, sizeof *copy, NULL);
    if (!*copy) {
        const char *name = context_get_name(context, id);
        *copy = context_copy_string(context, name, strlen(name));
    }
    return *copy;
}

struct dlog_hash_map *context_init_map(struct analysis_context *context, struct object_map *map,
                                       size_t row_size)
{
    if (!map->entries.row_size) {
        *map = (struct object_map){DLOG_HEAP_HASH_MAP(row_size), context->initialized_maps};
        context->initialized_maps = map;
    }
    return &map->entries;
}

void *context_find_or_insert(struct analysis_context *context, struct object_map *map, uint64_t key,
                             size_t size, bool *is_new)
{
    struct dlog_hash_map *entries = context_init_map(context, map, sizeof(struct object_map_entry));
    struct object_map_entry *entry = check_allocation(context, dlog_hash_map_find_or_insert(entries, key));
    if (is_new)
        *is_new = !entry->object;
    if (entry->object)
        return entry->object;
    if (!dlog_arena_account_memory(&context->analysis->arena, dlog_hash_map_estimate_row_bytes(entries)))
        context_abort(context);
    return entry->object = context_allocate(context, size);
}

void context_free(struct analysis_context *context)
{
    for (struct object_map *map = context->initialized_maps; map; map = map->next_initialized)
        dlog_hash_map_free(&map->entries);
    free(context->accumulated_ranks);
}
