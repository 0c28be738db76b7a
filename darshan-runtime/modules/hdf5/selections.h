/* Determines the shape of the selection in an HDF5 dataspace. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_SELECTIONS_H
#define DARSHAN_RUNTIME_MODULES_HDF5_SELECTIONS_H

#include "darshan-runtime/count/arrays.h"
#include "darshan-runtime/modules/hdf5/hdf5-abi.h"
#include "darshan-runtime/modules/hdf5/library.h"

/* Fills in `shape`, and stores the number of selected elements, or -1, in `shape->bytes`. Returns the index
 * of the H5D_*_SELECTS counter for the type of selection, or 0 if there is no such counter. */
int drt_h5_get_selection_shape(struct drt_h5_library *library, h5_id space_id, union drt_shape *shape);

#endif
