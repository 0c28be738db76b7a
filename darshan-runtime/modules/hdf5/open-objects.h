/* The table that maps the id of an open HDF5 file, dataset or opaque group to its records. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_OPEN_OBJECTS_H
#define DARSHAN_RUNTIME_MODULES_HDF5_OPEN_OBJECTS_H

#include "darshan-log/state-file/disk-layout.h"
#include "darshan-runtime/modules/hdf5/hdf5-abi.h"
#include "darshan-runtime/modules/hdf5/library.h"
#include "darshan-runtime/process/thread.h"

/* An open object. Each record is pinned, or null if it is not recorded. */
struct drt_h5_object {
    struct dlog_record *file_record, *layer_record, *dataset_record;
    uint64_t file_name_hash; /* hash of the name that the application passed when it opened the file */
    int64_t element_size, element_count; /* -1 if unknown */
    bool is_resizable, is_anonymous, is_opaque, uses_mpiio;
    unsigned resize_count; /* the library's `resize_count` when an opaque dataset's `element_count` was set */
    int open_file_count; /* only in the entry of a file name (see hdf5-files.c): open files with that name */
};

struct drt_h5_object *drt_h5_find_object(const struct drt_h5_library *library, h5_id id);

/* Stores a copy of `object` under `id`, replacing any existing entry, and takes ownership of its pins.
 * Returns the entry, or null if allocation failed. */
struct drt_h5_object *drt_h5_store_object(struct drt_thread *thread, const struct drt_h5_library *library,
                                          h5_id id, const struct drt_h5_object *object);
void drt_h5_unpin_records(const struct drt_h5_object *object);

/* Unpins the entry's records and removes it from the table. */
void drt_h5_remove_object(struct drt_h5_object *object);

/* Returns the record for a trace event: that of a named dataset, and otherwise that of the file. */
static inline const struct dlog_record *drt_h5_get_event_record(const struct drt_h5_object *object)
{
    return object->dataset_record && !object->is_anonymous ? object->dataset_record : object->layer_record;
}

#endif
