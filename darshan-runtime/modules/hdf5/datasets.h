/* Determines the name, element size and dimensions of an HDF5 dataset, and creates its record. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_DATASETS_H
#define DARSHAN_RUNTIME_MODULES_HDF5_DATASETS_H

#include "darshan-runtime/modules/hdf5/object-paths.h"
#include "darshan-runtime/modules/hdf5/open-objects.h"

/* Adds the dataset `id` to the table of open objects, and returns its entry or null. */
struct drt_h5_object *drt_h5_register_dataset(const struct drt_h5_inspection *inspection, h5_id id,
                                              struct drt_h5_link link, bool is_anonymous);

/* Like drt_h5_register_dataset, for a dataset that has no entry because it was opened before a fork, before
 * MPI_Finalize, or through an object reference. */
struct drt_h5_object *drt_h5_register_untracked_dataset(struct drt_h5_library *library, h5_id id);

/* Moves an anonymous dataset's counters to the record of `path`. */
void drt_h5_rename_dataset(struct drt_thread *thread, struct drt_h5_object *dataset, const char *path);

/* Called after H5Olink. If `id` is an anonymous dataset, moves its counters to the record of its new path. */
void drt_h5_rename_linked_dataset(struct drt_h5_library *library, h5_id id, struct drt_h5_link link);

/* If the dataset `id` is opaque, takes its element size or its extent from `description_id`: the datatype or
 * dataspace that the application has just created it with, or obtained from it. */
void drt_h5_describe_opaque_dataset(struct drt_h5_library *library, h5_id id, h5_id description_id);

#endif
