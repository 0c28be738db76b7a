/* Counts reads and writes of HDF5 datasets. Each function runs after a call that succeeded. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_HDF5_TRANSFERS_H
#define DARSHAN_RUNTIME_MODULES_HDF5_HDF5_TRANSFERS_H

#include "darshan-runtime/modules/hdf5/hdf5-abi.h"
#include "darshan-runtime/modules/hdf5/hdf5-call.h"

/* Each array has one element for each dataset of a call. */
struct drt_h5_transfer_ids {
    const h5_id *datasets, *memory_types, *memory_spaces, *file_spaces;
};

void drt_h5_count_transfers(const struct drt_h5_call *call, enum dlog_direction direction,
                            size_t dataset_count, const struct drt_h5_transfer_ids *ids, h5_id dxpl_id);

/* `bytes` is -1 if it is unknown. */
void drt_h5_count_chunk_transfer(const struct drt_h5_call *call, enum dlog_direction direction, h5_id id,
                                 int64_t bytes);
/* For the functions that do not return the chunk's size. */
void drt_h5_count_chunk_read(const struct drt_h5_call *call, h5_id id, const h5_size *chunk_offset);

#endif
