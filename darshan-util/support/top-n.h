/* Selection of the N greatest items of a sequence, by insertion into a small sorted array. */
#ifndef DARSHAN_UTIL_SUPPORT_TOP_N_H
#define DARSHAN_UTIL_SUPPORT_TOP_N_H

#include <stddef.h>
#include <string.h>

/* `items` holds `count` of at most `capacity` items, in descending order of `compare`, which is a comparison
 * function as for qsort. Inserts a copy of `item` after all items that are greater or equal; if the array was
 * full, its last item is dropped. Returns the new count. */
static inline size_t dlog_top_n_insert(void *items, size_t count, size_t capacity, const void *item,
                                       size_t item_size, int (*compare)(const void *, const void *))
{
    char *bytes = items;
    size_t index = count;
    while (index > 0 && compare(item, bytes + (index - 1) * item_size) > 0)
        index--;
    if (index == capacity)
        return count;
    count += count < capacity;
    memmove(bytes + (index + 1) * item_size, bytes + index * item_size, (count - 1 - index) * item_size);
    memcpy(bytes + index * item_size, item, item_size);
    return count;
}

#endif
