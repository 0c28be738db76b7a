/* Builds the path of an object within its file, without searching the file. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_OBJECT_PATHS_H
#define DARSHAN_RUNTIME_MODULES_HDF5_OBJECT_PATHS_H

#include "darshan-runtime/modules/hdf5/inspection.h"

#define H5_UNNAMED_PATH "<unnamed>"

/* How the application reached an object. */
struct drt_h5_link {
    h5_id location_id; /* the file or group that `name` is relative to, or 0 */
    const char *name;  /* null if the call had no name of the object */
};

/* A returned path is valid until the thread builds another one. It starts with "<object ADDRESS>" or with
 * H5_UNNAMED_PATH if it is not known from the root group. */
const char *drt_h5_build_path(const struct drt_h5_inspection *inspection,
                              const struct drt_h5_object_info *object, struct drt_h5_link link);

/* Returns a path for the anonymous dataset `id` that no other object of the process has. */
const char *drt_h5_build_anonymous_path(const struct drt_h5_inspection *inspection, h5_id id);

/* Keep the path of the opaque group `id`, for the objects that are opened relative to it, and release it. */
void drt_h5_store_group_path(const struct drt_h5_inspection *inspection, h5_id id, struct drt_h5_link link);
void drt_h5_remove_group_path(const struct drt_h5_library *library, h5_id id);

#endif
