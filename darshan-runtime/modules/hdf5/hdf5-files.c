/* HDF5 identifies the file that contains an object only by the name that the file was opened with. That name
 * can be relative to a directory that the application has since left, so the table of open objects also has
 * an entry for each such name. */
#include "darshan-runtime/modules/hdf5/hdf5-files.h"
#include "darshan-log/base/hash.h"
#include "darshan-runtime/store/path-names.h"

#include <fcntl.h>

/* The key is negative, so it cannot equal an HDF5 id. */
static h5_id make_file_name_key(uint64_t name_hash)
{
    return (h5_id)name_hash | INT64_MIN;
}

static uint64_t hash_file_name(const char *open_name)
{
    return dlog_hash_bytes(open_name, strlen(open_name));
}

struct drt_name drt_h5_get_file_path(struct drt_thread *thread, const struct dlog_record *file_record,
                                     const char *open_name)
{
    if (file_record && !file_record->is_aggregate)
        return drt_get_record_name(file_record);
    return open_name ? drt_resolve_path(thread, AT_FDCWD, drt_skip_driver_prefix(open_name))
                     : (struct drt_name){"", 0};
}

static struct drt_h5_object pin_file_records(struct drt_thread *thread, struct drt_name path,
                                             uint64_t name_hash)
{
    struct dlog_record *record = drt_pin_record(thread, DLOG_H5F, path);
    return (struct drt_h5_object){record,
                                  record ? drt_pin_related_record(thread, DLOG_LAYER_HDF5, record) : NULL,
                                  .file_name_hash = name_hash};
}

struct drt_h5_object drt_h5_pin_new_file(struct drt_thread *thread, const char *open_name)
{
    return pin_file_records(thread, drt_h5_get_file_path(thread, NULL, open_name), hash_file_name(open_name));
}

static struct drt_h5_object pin_same_file(struct drt_h5_object object)
{
    return (struct drt_h5_object){object.file_record ? drt_add_pin(object.file_record) : NULL,
                                  object.layer_record ? drt_add_pin(object.layer_record) : NULL,
                                  .file_name_hash = object.file_name_hash, .uses_mpiio = object.uses_mpiio};
}

struct drt_h5_object drt_h5_pin_open_file(const struct drt_h5_inspection *inspection,
                                          const struct drt_h5_object_info *object, h5_id location_id)
{
    static const char unknown_name[] = "<unknown>";
    const struct drt_h5_object *entry = drt_h5_find_object(inspection->library, location_id);
    if (!object->file_name)
        return entry ? pin_same_file(*entry)
                     : pin_file_records(inspection->thread,
                                        (struct drt_name){unknown_name, sizeof unknown_name - 1}, 0);
    uint64_t name_hash = hash_file_name(object->file_name);
    if (!entry || entry->file_name_hash != name_hash)
        entry = drt_h5_find_object(inspection->library, make_file_name_key(name_hash));
    struct drt_h5_object file =
        entry ? pin_same_file(*entry) : drt_h5_pin_new_file(inspection->thread, object->file_name);
    file.uses_mpiio = object->uses_mpiio;
    return file;
}

void drt_h5_store_file(struct drt_thread *thread, const struct drt_h5_library *library, h5_id id,
                       struct drt_h5_object file)
{
    const struct drt_h5_object *old_entry =
        drt_h5_find_object(library, make_file_name_key(file.file_name_hash));
    struct drt_h5_object name_entry = pin_same_file(file);
    name_entry.open_file_count = 1 + (old_entry ? old_entry->open_file_count : 0);
    drt_h5_store_object(thread, library, make_file_name_key(file.file_name_hash), &name_entry);
    drt_h5_store_object(thread, library, id, &file);
}

void drt_h5_remove_file(const struct drt_h5_library *library, struct drt_h5_object *file)
{
    struct drt_h5_object *name_entry = drt_h5_find_object(library, make_file_name_key(file->file_name_hash));
    if (name_entry && --name_entry->open_file_count == 0)
        drt_h5_remove_object(name_entry);
    drt_h5_remove_object(file);
}
