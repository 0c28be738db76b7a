/* Wrappers for the deprecated functions that an HDF5 build can omit. They are in a separate object file so
 * that a static link requires those functions only if the application calls one. */
#include "darshan-runtime/modules/hdf5/hdf5-wrappers.h"

// clang-format off
H5_WRAP_DATASET_CREATION(H5Dcreate1, name, H5_OPEN_DEPRECATED,
    (h5_id id, const char *name, h5_id type_id, h5_id space_id, h5_id dcpl_id), (id, name, type_id, space_id, dcpl_id))
H5_WRAP_OBJECT_OPEN(H5Dopen1, name, H5_OPEN_DEPRECATED, (h5_id id, const char *name), (id, name))
H5_WRAP_OBJECT_OPEN(H5Oopen_by_addr, NULL, 0, (h5_id id, uint64_t address), (id, address))
H5_WRAP_OBJECT_OPEN(H5Gcreate1, name, 0, (h5_id id, const char *name, size_t size_hint), (id, name, size_hint))
H5_WRAP_OBJECT_OPEN(H5Gopen1, name, 0, (h5_id id, const char *name), (id, name))
H5_WRAP_CHUNK_READ(H5Dread_chunk1, (h5_id id, h5_id dxpl_id, const h5_size *offset, uint32_t *filters, void *data),
    (id, dxpl_id, offset, filters, data))
// clang-format on
H5_DECLARE_OPTIONAL(H5Dread_chunk1);
