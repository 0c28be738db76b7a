#include "darshan-runtime/interpose/loaded-objects.h"

#include <stdatomic.h>

static size_t first_new_index;
/* The initial value makes every object new, whichever number the loader starts to count from. */
static unsigned long long previous_load_count = 1ULL << 63;

struct iteration {
    size_t first_index, next_index;
    drt_object_visitor *visit;
    void *context;
};

static int visit_object(struct dl_phdr_info *info, size_t size, void *context)
{
    struct iteration *iteration = context;
    struct drt_elf_object object;
    (void)size;
    if (iteration->next_index++ < iteration->first_index)
        return false;
    drt_elf_read_object(&object, info, iteration->next_index - 1);
    return iteration->visit(&object, iteration->context);
}

bool drt_visit_objects(drt_object_visitor *visit, void *context)
{
    return dl_iterate_phdr(visit_object, &(struct iteration){0, 0, visit, context});
}

bool drt_visit_new_objects(drt_object_visitor *visit, void *context)
{
    return dl_iterate_phdr(visit_object, &(struct iteration){first_new_index, 0, visit, context});
}

struct object_counts {
    unsigned long long added_count; /* since the last selection, including objects that are unloaded again */
    size_t loaded_count;
};

static int count_object(struct dl_phdr_info *info, size_t size, void *context)
{
    struct object_counts *counts = context;
    (void)size;
    counts->added_count = info->dlpi_adds - previous_load_count;
    counts->loaded_count++;
    return counts->added_count == 0;
}

static bool contains_address(const struct drt_elf_object *object, void *address)
{
    return drt_elf_contains_address(object, address);
}

/* The loader appends each new object to its list. */
bool drt_select_new_objects(const void *initializer)
{
    struct object_counts counts = {0};
    if (dl_iterate_phdr(count_object, &counts))
        return false;
    size_t first_index =
        counts.added_count < counts.loaded_count ? counts.loaded_count - counts.added_count : 0;
    if (!dl_iterate_phdr(visit_object,
                         &(struct iteration){first_index, 0, contains_address, (void *)initializer}))
        return false;
    first_new_index = first_index;
    previous_load_count += counts.added_count;
    return true;
}

static bool copy_runtime_object(const struct drt_elf_object *object, void *copy)
{
    if (!drt_elf_contains_address(object, copy))
        return false;
    *(struct drt_elf_object *)copy = *object;
    return true;
}

const struct drt_elf_object *drt_get_runtime_object(void)
{
    static struct drt_elf_object object;
    static _Atomic bool is_initialized;
    if (!is_initialized)
        is_initialized = drt_visit_objects(copy_runtime_object, &object);
    return &object;
}
