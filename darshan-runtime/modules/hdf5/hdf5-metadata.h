/* Counts the HDF5 calls that transfer no dataset elements: opens, closes, flushes, and operations on groups,
 * links and attributes. The drt_h5_count_* functions run after a call that succeeded. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_HDF5_METADATA_H
#define DARSHAN_RUNTIME_MODULES_HDF5_HDF5_METADATA_H

#include "darshan-runtime/modules/hdf5/hdf5-abi.h"
#include "darshan-runtime/modules/hdf5/hdf5-call.h"
#include "darshan-runtime/modules/hdf5/object-paths.h"

/* `name` is null for H5Freopen, and `reopened_id` is 0 for the other calls. */
void drt_h5_count_file_open(const struct drt_h5_call *call, h5_id id, const char *name, h5_id reopened_id);

enum drt_h5_open_flag { H5_OPEN_DEPRECATED = 1, H5_OPEN_ANONYMOUS = 2 };

/* `id` can be any type of object. `open_flags` is a mask of enum drt_h5_open_flag. */
void drt_h5_count_object_open(const struct drt_h5_call *call, h5_id id, struct drt_h5_link link,
                              unsigned open_flags);
void drt_h5_count_dataset_creation(const struct drt_h5_call *call, h5_id id, struct drt_h5_link link,
                                   unsigned open_flags, h5_id type_id, h5_id space_id);

void drt_h5_count_link(const struct drt_h5_call *call, h5_id id, struct drt_h5_link link);

enum drt_h5_operation { H5_OTHER_OPERATION, H5_RESIZE_DATASET, H5_FLUSH_FILE, H5_FLUSH_OBJECT };

/* Counts any other call on `id`, which is a file or an object in a file. */
void drt_h5_count_operation(const struct drt_h5_call *call, h5_id id, enum drt_h5_operation operation);

/* Replaces drt_h5_begin_call for a call that closes `id`. Only closes of files and datasets are counted. */
bool drt_h5_begin_close(struct drt_h5_call *call, h5_id id);
void drt_h5_count_close(const struct drt_h5_call *call, h5_id id);

#endif
