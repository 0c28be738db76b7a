#include "darshan-runtime/modules/hdf5/hdf5-metadata.h"
#include "darshan-runtime/count/arrays.h"
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/modules/hdf5/datasets.h"
#include "darshan-runtime/modules/hdf5/hdf5-files.h"

void drt_h5_count_file_open(const struct drt_h5_call *call, h5_id id, const char *name, h5_id reopened_id)
{
    struct drt_h5_library *library = call->library;
    struct drt_h5_inspection inspection;
    if (!drt_h5_begin_inspection(&inspection, library))
        return;
    struct drt_thread *thread = inspection.thread;
    struct drt_h5_object_info info = drt_h5_inspect_object(&inspection, id);
    struct drt_h5_object file =
        name ? drt_h5_pin_new_file(thread, name) : drt_h5_pin_open_file(&inspection, &info, reopened_id);
    file.is_opaque = !info.file_name;
    file.uses_mpiio |= file.is_opaque ? call->layer.mpiio.calls > 0 : info.uses_mpiio;
    if (file.is_opaque)
        library->has_opaque_files = true;
    dlog_word *counters = drt_get_counters(thread, file.file_record);
    if (counters) {
        counters[H5F_OPENS].i++;
        counters[H5F_USE_MPIIO].i |= file.uses_mpiio;
        drt_count_span(counters, H5F_F_OPEN_START_TIMESTAMP, H5F_F_OPEN_END_TIMESTAMP, H5F_F_META_TIME,
                       call->layer.span);
    }
    drt_count_layer_call(thread, file.layer_record, &call->layer);
    DRT_TRACE(thread, file.layer_record, DRT_EVENT(HDF5, OPEN, file.uses_mpiio * DLOG_COLLECTIVE),
              call->layer.span);
    drt_h5_store_file(thread, library, id, file);
    drt_h5_end_inspection(&inspection);
}

/* An opaque group gets a table entry, because nothing else identifies the file and the path of its members.
 */
static NOINLINE void register_opaque_group(struct drt_h5_library *library, h5_id id, struct drt_h5_link link)
{
    struct drt_h5_inspection inspection;
    if (!drt_h5_begin_inspection(&inspection, library))
        return;
    struct drt_h5_object_info info = drt_h5_inspect_object(&inspection, id);
    if (!info.file_name) {
        struct drt_h5_object group = drt_h5_pin_open_file(&inspection, &info, link.location_id);
        if (drt_h5_store_object(inspection.thread, library, id, &group))
            drt_h5_store_group_path(&inspection, id, link);
    }
    drt_h5_end_inspection(&inspection);
}

static void count_dataset_open(struct drt_thread *thread, const struct drt_h5_call *call,
                               const struct drt_h5_object *dataset, unsigned open_flags)
{
    dlog_word *counters = drt_get_counters(thread, dataset->dataset_record);
    if (counters) {
        counters[H5D_OPENS].i++;
        counters[H5D_USE_DEPRECATED].i = (open_flags & H5_OPEN_DEPRECATED) != 0;
        drt_count_span(counters, H5D_F_OPEN_START_TIMESTAMP, H5D_F_OPEN_END_TIMESTAMP, H5D_F_META_TIME,
                       call->layer.span);
    }
    drt_count_layer_call(thread, dataset->layer_record, &call->layer);
    DRT_TRACE(thread, drt_h5_get_event_record(dataset), DRT_EVENT(HDF5, OPEN, 0), call->layer.span);
}

void drt_h5_count_object_open(const struct drt_h5_call *call, h5_id id, struct drt_h5_link link,
                              unsigned open_flags)
{
    struct drt_h5_inspection inspection;
    if (h5_get_id_type(id) != H5_ID_DATASET) {
        if (h5_get_id_type(id) == H5_ID_GROUP && call->library->has_opaque_files)
            register_opaque_group(call->library, id, link);
        drt_h5_count_operation(call, link.location_id, H5_OTHER_OPERATION);
    } else if (drt_h5_begin_inspection(&inspection, call->library)) {
        const struct drt_h5_object *dataset =
            drt_h5_register_dataset(&inspection, id, link, open_flags & H5_OPEN_ANONYMOUS);
        if (dataset)
            count_dataset_open(inspection.thread, call, dataset, open_flags);
        drt_h5_end_inspection(&inspection);
    }
}

void drt_h5_count_dataset_creation(const struct drt_h5_call *call, h5_id id, struct drt_h5_link link,
                                   unsigned open_flags, h5_id type_id, h5_id space_id)
{
    drt_h5_count_object_open(call, id, link, open_flags);
    drt_h5_describe_opaque_dataset(call->library, id, type_id);
    drt_h5_describe_opaque_dataset(call->library, id, space_id);
}

void drt_h5_count_link(const struct drt_h5_call *call, h5_id id, struct drt_h5_link link)
{
    drt_h5_rename_linked_dataset(call->library, id, link);
    drt_h5_count_operation(call, id, H5_OTHER_OPERATION);
}

/* Pins the records of the file that contains `id`, which has no table entry, and stores them in `file`.
 * Returns false if the object is opaque. */
static bool pin_untracked_file(struct drt_h5_library *library, h5_id id, struct drt_h5_object *file)
{
    struct drt_h5_inspection inspection;
    if (!drt_h5_begin_inspection(&inspection, library))
        return false;
    struct drt_h5_object_info info = drt_h5_inspect_object(&inspection, id);
    if (info.file_name)
        *file = drt_h5_pin_open_file(&inspection, &info, 0);
    drt_h5_end_inspection(&inspection);
    return info.file_name != NULL;
}

void drt_h5_count_operation(const struct drt_h5_call *call, h5_id id, enum drt_h5_operation operation)
{
    const struct drt_h5_object *entry = drt_h5_find_object(call->library, id);
    if (operation == H5_RESIZE_DATASET)
        call->library->resize_count++;
    if (!entry && operation == H5_FLUSH_OBJECT && h5_get_id_type(id) == H5_ID_DATASET)
        entry = drt_h5_register_untracked_dataset(call->library, id);
    struct drt_h5_object object = entry ? *entry : (struct drt_h5_object){0};
    struct drt_thread *thread =
        entry || pin_untracked_file(call->library, id, &object) ? drt_begin_counting() : NULL;
    if (!thread)
        return;
    bool is_file_flush = operation == H5_FLUSH_FILE, is_flush = is_file_flush || operation == H5_FLUSH_OBJECT;
    dlog_word *counters =
        drt_get_counters(thread, is_file_flush ? object.file_record : object.dataset_record);
    if (counters) {
        counters[is_file_flush ? H5F_FLUSHES : H5D_FLUSHES].i += is_flush;
        drt_count_time(counters, is_file_flush ? H5F_F_META_TIME : H5D_F_META_TIME, call->layer.span);
    }
    drt_count_layer_call(thread, object.layer_record, &call->layer);
    DRT_TRACE(thread, drt_h5_get_event_record(&object),
              is_flush ? DRT_EVENT(HDF5, SYNC, 0) : DRT_EVENT(HDF5, OTHER, 0), call->layer.span);
    if (!entry)
        drt_h5_unpin_records(&object);
    drt_end_counting(thread);
}

/* A file without a table entry is registered here, while its id is still valid, because HDF5 writes most of
 * a file's metadata during the close. */
bool drt_h5_begin_close(struct drt_h5_call *call, h5_id id)
{
    struct drt_h5_library *library = call->library;
    int type = h5_get_id_type(id);
    if ((type != H5_ID_FILE && type != H5_ID_DATASET &&
         (type != H5_ID_GROUP || !library->has_opaque_files)) ||
        drt_is_inside_layer(DLOG_AT_HDF5) || !drt_h5_is_counted(library))
        return false;
    struct drt_h5_object file;
    struct drt_thread *thread =
        type == H5_ID_FILE && !drt_h5_find_object(library, id) && pin_untracked_file(library, id, &file)
            ? drt_begin_counting()
            : NULL;
    if (thread) {
        drt_h5_store_file(thread, library, id, file);
        drt_end_counting(thread);
    }
    return drt_h5_find_object(library, id) && drt_h5_begin_call(call);
}

/* If HDF5 may not be queried, the id is taken to be released. A dataset is registered again at its next use.
 */
static bool is_id_released(const struct drt_h5_library *library, h5_id id)
{
    return !drt_h5_may_query(library) || library->symbols.H5Iis_valid(id) <= 0;
}

/* Only the call that releases the last reference to an id is counted. HDF5 does not reuse the id, so its
 * entry can be removed after the call. */
void drt_h5_count_close(const struct drt_h5_call *call, h5_id id)
{
    struct drt_h5_object *object = drt_h5_find_object(call->library, id);
    if (!object || !is_id_released(call->library, id))
        return;
    if (h5_get_id_type(id) == H5_ID_GROUP) {
        drt_h5_remove_group_path(call->library, id);
        drt_h5_remove_object(object);
        return;
    }
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return;
    bool is_file = h5_get_id_type(id) == H5_ID_FILE;
    if (object->is_anonymous)
        drt_h5_rename_dataset(thread, object, H5_UNNAMED_PATH);
    dlog_word *counters = drt_get_counters(thread, is_file ? object->file_record : object->dataset_record);
    if (counters && is_file)
        drt_count_span(counters, H5F_F_CLOSE_START_TIMESTAMP, H5F_F_CLOSE_END_TIMESTAMP, H5F_F_META_TIME,
                       call->layer.span);
    else if (counters)
        drt_count_span(counters, H5D_F_CLOSE_START_TIMESTAMP, H5D_F_CLOSE_END_TIMESTAMP, H5D_F_META_TIME,
                       call->layer.span);
    drt_count_layer_call(thread, object->layer_record, &call->layer);
    DRT_TRACE(thread, drt_h5_get_event_record(object), DRT_EVENT(HDF5, CLOSE, 0), call->layer.span);
    if (is_file)
        drt_h5_remove_file(call->library, object);
    else
        drt_h5_remove_object(object);
    drt_end_counting(thread);
}
