/* Finds the records of the file that contains an HDF5 object. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_HDF5_FILES_H
#define DARSHAN_RUNTIME_MODULES_HDF5_HDF5_FILES_H

#include "darshan-runtime/modules/hdf5/inspection.h"
#include "darshan-runtime/modules/hdf5/open-objects.h"
#include "darshan-runtime/store/record-table.h"

/* Returns the name of `file_record`. If that record is null or is an aggregate of evicted records, returns
 * `open_name` resolved against the current directory, or an empty name if `open_name` is null. */
struct drt_name drt_h5_get_file_path(struct drt_thread *thread, const struct dlog_record *file_record,
                                     const char *open_name);

/* Pins and returns the records of a file that has just been opened, relative to the current directory. */
struct drt_h5_object drt_h5_pin_new_file(struct drt_thread *thread, const char *open_name);

/* Pins and returns the records of the open file that contains `object`. `location_id` is 0, or the id through
 * which the object was reached. The file of an opaque object is that of its location, or else "<unknown>". */
struct drt_h5_object drt_h5_pin_open_file(const struct drt_h5_inspection *inspection,
                                          const struct drt_h5_object_info *object, h5_id location_id);

/* Adds the file `id` to the table of open objects, and takes ownership of the pins in `file`. */
void drt_h5_store_file(struct drt_thread *thread, const struct drt_h5_library *library, h5_id id,
                       struct drt_h5_object file);

/* Removes a file's entry from the table of open objects. */
void drt_h5_remove_file(const struct drt_h5_library *library, struct drt_h5_object *file);

#endif
