/* Caches the selection that was most recently set in a dataspace, or queried from it, because querying a
 * hyperslab costs a third as much as a small write. Every function that can change a selection is wrapped
 * here, to keep the cache valid. Each thread has its own entries, so no thread reads an entry while another
 * thread writes it. */
#include "darshan-runtime/modules/hdf5/selections.h"
#include "darshan-runtime/modules/hdf5/hdf5-wrappers.h"
#include "darshan-runtime/modules/hdf5/inspection.h"
#include "darshan-runtime/modules/hdf5/thread-state.h"

/* For each cache index, the one thread's entry that is valid. Several threads can use a dataspace in turn. */
static const struct drt_h5_selection *_Atomic valid_entries[H5_SELECTION_CACHE_SIZE];

ALWAYS_INLINE struct drt_h5_selection *find_cached_selection(const struct drt_h5_library *library,
                                                             h5_id space_id)
{
    size_t index = (uint64_t)space_id % H5_SELECTION_CACHE_SIZE;
    struct drt_h5_thread_state *state = drt_tls.self->layer_state[DLOG_AT_HDF5];
    return state &&
                   atomic_load_explicit(&valid_entries[index], memory_order_relaxed) ==
                       &state->selections[index] &&
                   state->selections[index].key == (space_id ^ library->id_salt)
               ? &state->selections[index]
               : NULL;
}

/* Returns the new entry of `space_id`, which has an empty shape; or null. */
static NOINLINE struct drt_h5_selection *
add_cached_selection(const struct drt_h5_library *library, h5_id space_id, int dimension_count, int counter)
{
    size_t index = (uint64_t)space_id % H5_SELECTION_CACHE_SIZE;
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return NULL;
    struct drt_h5_thread_state *state = drt_h5_get_thread_state(thread);
    struct drt_h5_selection *entry = state ? &state->selections[index] : NULL;
    if (entry) {
        entry->key = space_id ^ library->id_salt;
        entry->dimension_count = dimension_count;
        entry->counter = counter;
        drt_clear_shape(&entry->shape);
        atomic_store_explicit(&valid_entries[index], entry, memory_order_relaxed);
    }
    drt_end_counting(thread);
    return entry;
}

static void invalidate_selection(h5_id space_id)
{
    atomic_store_explicit(&valid_entries[(uint64_t)space_id % H5_SELECTION_CACHE_SIZE], NULL,
                          memory_order_relaxed);
}

/* Darshan's log format stores the first dimension at the last index. */
ALWAYS_INLINE void set_hyperslab_shape(union drt_shape *shape, int dimension_count, const h5_size *stride,
                                       const h5_size *count, const h5_size *block)
{
    uint64_t element_count = dimension_count > 0;
    for (int i = 0; i < dimension_count; i++) {
        uint64_t length = count[i] * (block ? block[i] : 1);
        element_count *= length;
        if (i < DRT_SHAPE_DIMENSIONS) {
            shape->lengths[DRT_SHAPE_DIMENSIONS - 1 - i] = (int64_t)length;
            shape->strides[DRT_SHAPE_DIMENSIONS - 1 - i] = stride ? (int64_t)stride[i] : 1;
        }
    }
    shape->bytes = (int64_t)element_count;
}

/* H5Sselect_hyperslab has just cleared the error stack and runs no callback, so drt_h5_may_query would be
 * true. */
ALWAYS_INLINE void cache_hyperslab(struct drt_h5_library *library, h5_id space_id, const h5_size *stride,
                                   const h5_size *count, const h5_size *block)
{
    struct drt_h5_selection *entry = find_cached_selection(library, space_id);
    if (!entry || entry->dimension_count < 0)
        entry = add_cached_selection(library, space_id, library->symbols.H5Sget_simple_extent_ndims(space_id),
                                     H5D_REGULAR_HYPERSLAB_SELECTS);
    if (entry)
        set_hyperslab_shape(&entry->shape, entry->dimension_count, stride, count, block);
    if (!entry || entry->shape.bytes <= 0) /* HDF5 converts an empty hyperslab to H5S_SEL_NONE. */
        invalidate_selection(space_id);
}

static void query_hyperslab_shape(const struct drt_h5_library *library, h5_id space_id,
                                  union drt_shape *shape)
{
    h5_size stride[H5_MAX_DIMENSIONS], block[H5_MAX_DIMENSIONS], count[H5_MAX_DIMENSIONS + 1] = {0};
    int dimension_count = 0;
    library->symbols.H5Sget_regular_hyperslab(space_id, NULL, stride, count, block);
    while (count[dimension_count])
        dimension_count++;
    set_hyperslab_shape(shape, dimension_count, stride, count, block);
}

static NOINLINE int query_and_cache_selection(struct drt_h5_library *library, h5_id space_id,
                                              union drt_shape *shape)
{
    struct drt_h5_selection_info info = drt_h5_inspect_selection(library, space_id);
    int counter = info.is_regular_hyperslab              ? H5D_REGULAR_HYPERSLAB_SELECTS
                  : info.type == H5_SELECTION_HYPERSLABS ? H5D_IRREGULAR_HYPERSLAB_SELECTS
                  : info.type == H5_SELECTION_POINTS     ? H5D_POINT_SELECTS
                                                         : 0;
    drt_clear_shape(shape);
    if (info.is_regular_hyperslab && drt_h5_may_query(library))
        query_hyperslab_shape(library, space_id, shape);
    shape->bytes = info.element_count;
    struct drt_h5_selection *entry =
        shape->bytes < 0 ? NULL : add_cached_selection(library, space_id, -1, counter);
    if (entry)
        entry->shape = *shape;
    return counter;
}

int drt_h5_get_selection_shape(struct drt_h5_library *library, h5_id space_id, union drt_shape *shape)
{
    const struct drt_h5_selection *entry = find_cached_selection(library, space_id);
    if (!entry)
        return query_and_cache_selection(library, space_id, shape);
    *shape = entry->shape;
    return entry->counter;
}

#define WRAP_AND_INVALIDATE(name, parameters, arguments) \
    H5_OBSERVE(int, name, parameters, arguments, invalidate_selection(id))

// clang-format off
H5_OBSERVE(int, H5Sselect_hyperslab,
               (h5_id id, int operation, const h5_size *start, const h5_size *stride, const h5_size *count, const h5_size *block),
               (id, operation, start, stride, count, block),
               result >= 0 && operation == H5_SELECT_SET && library->status == H5_STATUS_COUNTED
                   ? cache_hyperslab(library, id, stride, count, block) : invalidate_selection(id))
WRAP_AND_INVALIDATE(H5Sselect_all,        (h5_id id), (id))
WRAP_AND_INVALIDATE(H5Sselect_none,       (h5_id id), (id))
WRAP_AND_INVALIDATE(H5Sselect_elements,   (h5_id id, int operation, size_t count, const h5_size *points), (id, operation, count, points))
WRAP_AND_INVALIDATE(H5Sselect_copy,       (h5_id id, h5_id source_id), (id, source_id))
WRAP_AND_INVALIDATE(H5Smodify_select,     (h5_id id, int operation, h5_id other_id), (id, operation, other_id))
WRAP_AND_INVALIDATE(H5Sextent_copy,       (h5_id id, h5_id source_id), (id, source_id))
WRAP_AND_INVALIDATE(H5Sset_extent_none,   (h5_id id), (id))
WRAP_AND_INVALIDATE(H5Sset_extent_simple, (h5_id id, int dimension_count, const h5_size *sizes, const h5_size *max_sizes),
                    (id, dimension_count, sizes, max_sizes))
// clang-format on
H5_DECLARE_OPTIONAL(H5Sselect_copy);
H5_DECLARE_OPTIONAL(H5Smodify_select);
