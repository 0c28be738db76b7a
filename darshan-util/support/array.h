/* Growable arrays. An array is a pointer, initially NULL, and an item count, initially 0. Its capacity is
 * derived from the count, so it must grow only through this header. Release it with free(). */
#ifndef DARSHAN_UTIL_SUPPORT_ARRAY_H
#define DARSHAN_UTIL_SUPPORT_ARRAY_H

#include "darshan-log/base/macros.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Ensures capacity for the item at index `count`. `array_address` is the address of the array's pointer.
 * Returns false, with the array unchanged, if allocation fails. */
static inline bool dlog_array_grow(void *array_address, size_t count, size_t item_size)
{
    /* The array is reallocated when `count` is 0 or a power of two. */
    if (count & (count - 1))
        return true;
    void *items;
    memcpy(&items, array_address, sizeof items);
    items = reallocarray(items, 2 * count + 1, item_size);
    if (items)
        memcpy(array_address, &items, sizeof items);
    return items != NULL;
}

/* Appends the last argument to `items` and increments `count`; both are evaluated more than once. Evaluates
 * to false, with both unchanged, if allocation fails. */
#define DLOG_ARRAY_APPEND(items, count, ...) \
    (dlog_array_grow(&(items), count, sizeof(__typeof__(*(items)))) && \
     ((items)[count] = (__VA_ARGS__), ++(count), true))

#endif
