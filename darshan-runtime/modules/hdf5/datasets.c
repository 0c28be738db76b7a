#include "darshan-runtime/modules/hdf5/datasets.h"
#include "darshan-log/base/hash.h"
#include "darshan-runtime/modules/hdf5/hdf5-files.h"
#include "darshan-runtime/store/evict.h"

/* An unknown `value` does not replace one from an earlier open. */
static void set_property(dlog_word *counter, int64_t value)
{
    if (value >= 0 || !counter->i)
        counter->i = value;
}

struct drt_h5_object *drt_h5_register_dataset(const struct drt_h5_inspection *inspection, h5_id id,
                                              struct drt_h5_link link, bool is_anonymous)
{
    struct drt_thread *thread = inspection->thread;
    struct drt_h5_object_info object = drt_h5_inspect_object(inspection, id);
    struct drt_h5_dataset_info info = drt_h5_inspect_dataset(inspection, &object);
    struct drt_h5_object dataset = drt_h5_pin_open_file(inspection, &object, link.location_id);
    const char *path = is_anonymous ? drt_h5_build_anonymous_path(inspection, id)
                                    : drt_h5_build_path(inspection, &object, link);
    struct drt_name file_path = drt_h5_get_file_path(thread, dataset.file_record, object.file_name);
    uint64_t file_record_id = dlog_hash_bytes(file_path.text, file_path.length);
    dataset.dataset_record = drt_pin_array_record(thread, DLOG_H5D, file_path, path);
    dataset.is_anonymous = is_anonymous && dataset.dataset_record && !dataset.dataset_record->is_aggregate;
    dataset.is_opaque = !object.dataset;
    dataset.is_resizable = info.is_resizable;
    dataset.element_size = info.element_size;
    dataset.element_count = info.element_count;
    dlog_word *counters = drt_get_counters(thread, dataset.dataset_record);
    if (counters) {
        counters[H5D_FILE_REC_ID].u = file_record_id;
        set_property(&counters[H5D_DATASPACE_NDIMS], info.dimension_count);
        set_property(&counters[H5D_DATASPACE_NPOINTS], info.element_count);
        set_property(&counters[H5D_DATATYPE_SIZE], info.element_size);
        for (int i = 0; i < DRT_SHAPE_DIMENSIONS; i++)
            set_property(&counters[H5D_CHUNK_SIZE_D1 + i], info.chunk_sizes[i]);
    }
    if (dataset.is_opaque)
        inspection->library->has_opaque_files = true;
    return drt_h5_store_object(thread, inspection->library, id, &dataset);
}

NOINLINE struct drt_h5_object *drt_h5_register_untracked_dataset(struct drt_h5_library *library, h5_id id)
{
    struct drt_h5_inspection inspection;
    if (!drt_h5_begin_inspection(&inspection, library))
        return NULL;
    struct drt_h5_object *dataset = drt_h5_register_dataset(&inspection, id, (struct drt_h5_link){0}, false);
    drt_h5_end_inspection(&inspection);
    return dataset;
}

void drt_h5_rename_dataset(struct drt_thread *thread, struct drt_h5_object *dataset, const char *path)
{
    struct dlog_record *old_record = dataset->dataset_record;
    const char *colon = memrchr(old_record->name, ':', old_record->name_length);
    struct drt_name file_path = {old_record->name, colon ? colon - old_record->name : 0};
    dataset->is_anonymous = false;
    dataset->dataset_record = drt_pin_array_record(thread, DLOG_H5D, file_path, path);
    drt_merge_and_remove_record(thread, old_record, dataset->dataset_record);
}

void drt_h5_rename_linked_dataset(struct drt_h5_library *library, h5_id id, struct drt_h5_link link)
{
    struct drt_h5_object *dataset = drt_h5_find_object(library, id);
    struct drt_h5_inspection inspection;
    if (!dataset || !dataset->is_anonymous || !drt_h5_begin_inspection(&inspection, library))
        return;
    struct drt_h5_object_info object = drt_h5_inspect_object(&inspection, id);
    drt_h5_rename_dataset(inspection.thread, dataset, drt_h5_build_path(&inspection, &object, link));
    drt_h5_end_inspection(&inspection);
}

NOINLINE void drt_h5_describe_opaque_dataset(struct drt_h5_library *library, h5_id id, h5_id description_id)
{
    struct drt_h5_object *dataset = drt_h5_find_object(library, id);
    if (!dataset || !dataset->is_opaque || !drt_h5_may_query(library))
        return;
    int dimension_count = -1;
    if (h5_get_id_type(description_id) == H5_ID_DATATYPE) {
        dataset->element_size = (int64_t)library->symbols.H5Tget_size(description_id);
    } else if (h5_get_id_type(description_id) == H5_ID_DATASPACE) {
        dimension_count = library->symbols.H5Sget_simple_extent_ndims(description_id);
        dataset->element_count = library->symbols.H5Sget_simple_extent_npoints(description_id);
        dataset->resize_count = library->resize_count;
    }
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return;
    dlog_word *counters = drt_get_counters(thread, dataset->dataset_record);
    if (counters && dimension_count >= 0) {
        counters[H5D_DATASPACE_NDIMS].i = dimension_count;
        counters[H5D_DATASPACE_NPOINTS].i = dataset->element_count;
    } else if (counters) {
        counters[H5D_DATATYPE_SIZE].i = dataset->element_size;
    }
    drt_end_counting(thread);
}
