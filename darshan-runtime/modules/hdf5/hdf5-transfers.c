#include "darshan-runtime/modules/hdf5/hdf5-transfers.h"
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/modules/hdf5/datasets.h"
#include "darshan-runtime/modules/hdf5/selections.h"

static const struct dlog_counter_indices counter_indices = DLOG_ARRAY_INDICES(H5D);

/* Returns the number of elements of a transfer that has no file dataspace, or -1 if it is unknown. HDF5 has
 * no function that reads back a selection from the property list (H5S_PLIST). */
static NOINLINE int64_t find_element_count(struct drt_h5_library *library, h5_id id,
                                           const struct drt_h5_object *dataset, h5_id memory_space_id,
                                           h5_id file_space_id)
{
    int64_t element_count = -1;
    if (file_space_id == H5_DEFAULT && !dataset->is_opaque)
        element_count = drt_h5_inspect_element_count(library, id);
    else if (file_space_id == H5_DEFAULT && dataset->resize_count == library->resize_count)
        element_count = dataset->element_count;
    /* The memory dataspace selects as many elements as the file dataspace. */
    if (element_count < 0 && h5_get_id_type(memory_space_id) == H5_ID_DATASPACE)
        element_count = drt_h5_inspect_selection(library, memory_space_id).element_count;
    return element_count;
}

/* Returns the size of an element in memory, which stands for an unknown stored size; or -1. */
static NOINLINE int64_t query_memory_element_size(const struct drt_h5_library *library, h5_id type_id)
{
    return h5_get_id_type(type_id) == H5_ID_DATATYPE && drt_h5_may_query(library)
               ? (int64_t)library->symbols.H5Tget_size(type_id)
               : -1;
}

/* Fills in `shape` for the dataset at `index` of `ids`; `shape->bytes` is -1 if it is unknown. Returns the
 * index of the H5D_*_SELECTS counter for the type of selection, or 0. */
static int get_transfer_shape(struct drt_h5_library *library, const struct drt_h5_object *dataset,
                              const struct drt_h5_transfer_ids *ids, size_t index, union drt_shape *shape)
{
    int selection_counter = 0;
    int64_t element_count = dataset->element_count, element_size = dataset->element_size;
    h5_id file_space_id = ids->file_spaces[index];
    if (h5_get_id_type(file_space_id) == H5_ID_DATASPACE) {
        selection_counter = drt_h5_get_selection_shape(library, file_space_id, shape);
        element_count = shape->bytes;
    } else {
        drt_clear_shape(shape);
        if (file_space_id != H5_DEFAULT || dataset->is_resizable)
            element_count = find_element_count(library, ids->datasets[index], dataset,
                                               ids->memory_spaces[index], file_space_id);
    }
    if (unlikely(element_size < 0))
        element_size = query_memory_element_size(library, ids->memory_types[index]);
    shape->bytes = likely((element_count | element_size) >= 0) ? element_count * element_size : -1;
    return selection_counter;
}

ALWAYS_INLINE const struct drt_h5_object *find_recorded_dataset(struct drt_h5_library *library, h5_id id)
{
    const struct drt_h5_object *dataset =
        drt_h5_find_object(library, id) ?: drt_h5_register_untracked_dataset(library, id);
    return dataset && (dataset->dataset_record || dataset->layer_record) ? dataset : NULL;
}

/* Returns the dataset's counters, or null. `selection_counter` can be 0. `bytes` points to the size in the
 * transfer's shape, which is set to 0 if it is unknown. */
ALWAYS_INLINE dlog_word *count_transfer(const struct drt_h5_call *call, const struct drt_h5_object *dataset,
                                        struct drt_array_transfer transfer, int64_t *bytes,
                                        int selection_counter)
{
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return NULL;
    if (unlikely(*bytes < 0)) {
        drt_mark_region_partial(thread->process, DLOG_H5D);
        *bytes = 0;
    }
    dlog_word *counters = drt_count_array_transfer(thread, &counter_indices, dataset->dataset_record,
                                                   dataset->layer_record, &call->layer, transfer);
    if (counters) {
        counters[H5D_READS + transfer.direction].i++;
        counters[selection_counter].i += selection_counter != 0;
    }
    drt_end_counting(thread);
    return counters;
}

static bool is_collective_transfer(struct drt_h5_library *library, const struct drt_h5_object *dataset,
                                   h5_id dxpl_id)
{
    return dxpl_id != H5_DEFAULT && dataset->uses_mpiio && drt_h5_is_collective_transfer(library, dxpl_id);
}

static void trace_transfer(const struct drt_h5_call *call, const struct drt_h5_object *dataset,
                           enum dlog_direction direction, bool is_collective, int64_t bytes)
{
    drt_add_event_for_current_thread(
        drt_h5_get_event_record(dataset),
        (struct drt_event){DLOG_KIND(DLOG_AT_HDF5, direction, is_collective * DLOG_COLLECTIVE), 0, -1, bytes},
        call->layer.span);
}

NOINLINE FLATTEN void drt_h5_count_transfers(const struct drt_h5_call *call, enum dlog_direction direction,
                                             size_t dataset_count, const struct drt_h5_transfer_ids *ids,
                                             h5_id dxpl_id)
{
    for (size_t i = 0; i < dataset_count; i++) {
        const struct drt_h5_object *dataset = find_recorded_dataset(call->library, ids->datasets[i]);
        if (!dataset)
            continue;
        union drt_shape shape;
        int selection_counter = get_transfer_shape(call->library, dataset, ids, i, &shape);
        dlog_word *counters = count_transfer(
            call, dataset, (struct drt_array_transfer){direction, dataset_count, i == 0, &shape},
            &shape.bytes, selection_counter);
        if (drt_is_tracing_all_calls)
            trace_transfer(call, dataset, direction, is_collective_transfer(call->library, dataset, dxpl_id),
                           shape.bytes);
        if (counters && !counters[H5D_USE_MPIIO_COLLECTIVE].i)
            counters[H5D_USE_MPIIO_COLLECTIVE].i = is_collective_transfer(call->library, dataset, dxpl_id);
    }
}

void drt_h5_count_chunk_transfer(const struct drt_h5_call *call, enum dlog_direction direction, h5_id id,
                                 int64_t bytes)
{
    const struct drt_h5_object *dataset = find_recorded_dataset(call->library, id);
    if (!dataset)
        return;
    union drt_shape shape = {.bytes = bytes};
    count_transfer(call, dataset, (struct drt_array_transfer){direction, 1, true, &shape}, &shape.bytes, 0);
    if (drt_is_tracing_all_calls)
        trace_transfer(call, dataset, direction, false, shape.bytes);
}

void drt_h5_count_chunk_read(const struct drt_h5_call *call, h5_id id, const h5_size *chunk_offset)
{
    struct drt_h5_library *library = call->library;
    struct drt_h5_inspection inspection;
    if (!drt_h5_begin_inspection(&inspection, library))
        return;
    struct drt_h5_object_info info = drt_h5_inspect_object(&inspection, id);
    drt_h5_end_inspection(&inspection);
    h5_size bytes = (h5_size)-1;
    if (info.file_name && !(info.uses_mpiio && info.is_writable) &&
        library->symbols.H5Dget_chunk_storage_size && drt_h5_may_query(library))
        library->symbols.H5Dget_chunk_storage_size(id, chunk_offset, &bytes);
    drt_h5_count_chunk_transfer(call, DLOG_READ, id, (int64_t)bytes);
}
