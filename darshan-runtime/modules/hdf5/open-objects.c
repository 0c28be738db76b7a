#include "darshan-runtime/modules/hdf5/open-objects.h"
#include "darshan-runtime/store/handle-map.h"
#include "darshan-runtime/store/record-table.h"

static struct drt_handle_map open_objects;

struct drt_h5_object *drt_h5_find_object(const struct drt_h5_library *library, h5_id id)
{
    return drt_handle_map_find(&open_objects, id ^ library->id_salt);
}

struct drt_h5_object *drt_h5_store_object(struct drt_thread *thread, const struct drt_h5_library *library,
                                          h5_id id, const struct drt_h5_object *object)
{
    struct drt_h5_object *entry = drt_h5_find_object(library, id);
    if (entry)
        drt_h5_unpin_records(entry);
    else
        entry = drt_handle_map_add(&open_objects, thread->process, id ^ library->id_salt, sizeof *entry);
    if (entry)
        *entry = *object;
    else
        drt_h5_unpin_records(object);
    return entry;
}

void drt_h5_unpin_records(const struct drt_h5_object *object)
{
    drt_unpin_record(object->file_record);
    drt_unpin_record(object->layer_record);
    drt_unpin_record(object->dataset_record);
}

void drt_h5_remove_object(struct drt_h5_object *object)
{
    drt_h5_unpin_records(object);
    drt_handle_map_remove(object);
}
