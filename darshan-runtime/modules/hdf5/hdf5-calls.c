/* Wrappers for the functions that every HDF5 has, from version 1.10.0 on. */
#include "darshan-runtime/modules/hdf5/hdf5-wrappers.h"

// clang-format off
H5_WRAP_FILE_OPEN(H5Fcreate, (const char *name, unsigned flags, h5_id fcpl_id, h5_id fapl_id), (name, flags, fcpl_id, fapl_id))
H5_WRAP_FILE_OPEN(H5Fopen,   (const char *name, unsigned flags, h5_id fapl_id), (name, flags, fapl_id))
H5_WRAP_FILE_REOPEN(H5Freopen, (h5_id id), (id))

H5_WRAP_DATASET_CREATION(H5Dcreate2, name, 0,
    (h5_id id, const char *name, h5_id type_id, h5_id space_id, h5_id lcpl_id, h5_id dcpl_id, h5_id dapl_id),
    (id, name, type_id, space_id, lcpl_id, dcpl_id, dapl_id))
H5_WRAP_DATASET_CREATION(H5Dcreate_anon, NULL, H5_OPEN_ANONYMOUS,
    (h5_id id, h5_id type_id, h5_id space_id, h5_id dcpl_id, h5_id dapl_id), (id, type_id, space_id, dcpl_id, dapl_id))
H5_WRAP_OBJECT_OPEN(H5Dopen2, name, 0, (h5_id id, const char *name, h5_id dapl_id), (id, name, dapl_id))
H5_WRAP_OBJECT_OPEN(H5Oopen,  name, 0, (h5_id id, const char *name, h5_id lapl_id), (id, name, lapl_id))
H5_WRAP_OBJECT_OPEN(H5Oopen_by_idx, NULL, 0,
    (h5_id id, const char *group_name, int index_type, int order, h5_size index, h5_id lapl_id),
    (id, group_name, index_type, order, index, lapl_id))
H5_WRAP(int, H5Olink, (h5_id id, h5_id location_id, const char *name, h5_id lcpl_id, h5_id lapl_id),
    (id, location_id, name, lcpl_id, lapl_id), drt_h5_count_link(&call, id, (struct drt_h5_link){location_id, name}))
H5_WRAP_OBJECT_OPEN(H5Gcreate2, name, 0, (h5_id id, const char *name, h5_id lcpl_id, h5_id gcpl_id, h5_id gapl_id),
    (id, name, lcpl_id, gcpl_id, gapl_id))
H5_WRAP_OBJECT_OPEN(H5Gopen2, name, 0, (h5_id id, const char *name, h5_id gapl_id), (id, name, gapl_id))

H5_WRAP_DESCRIPTION(H5Dget_space, (h5_id id), (id))
H5_WRAP_DESCRIPTION(H5Dget_type,  (h5_id id), (id))

H5_WRAP_TRANSFER(H5Dread, DLOG_READ,
    (h5_id id, h5_id type_id, h5_id memory_space_id, h5_id file_space_id, h5_id dxpl_id, void *data),
    (id, type_id, memory_space_id, file_space_id, dxpl_id, data))
H5_WRAP_TRANSFER(H5Dwrite, DLOG_WRITE,
    (h5_id id, h5_id type_id, h5_id memory_space_id, h5_id file_space_id, h5_id dxpl_id, const void *data),
    (id, type_id, memory_space_id, file_space_id, dxpl_id, data))

H5_WRAP_CLOSE(H5Fclose,   (h5_id id), (id))
H5_WRAP_CLOSE(H5Dclose,   (h5_id id), (id))
H5_WRAP_CLOSE(H5Gclose,   (h5_id id), (id))
H5_WRAP_CLOSE(H5Oclose,   (h5_id id), (id))
H5_WRAP_CLOSE(H5Idec_ref, (h5_id id), (id))

H5_WRAP_OPERATION(int, H5Fflush, H5_FLUSH_FILE,   (h5_id id, unsigned scope), (id, scope))
H5_WRAP_OPERATION(int, H5Dflush, H5_FLUSH_OBJECT, (h5_id id), (id))
H5_WRAP_OPERATION(int, H5Oflush, H5_FLUSH_OBJECT, (h5_id id), (id))
H5_WRAP_OPERATION(int, H5Dset_extent, H5_RESIZE_DATASET, (h5_id id, const h5_size *sizes), (id, sizes))
H5_WRAP_OPERATION(int, H5Drefresh,    H5_RESIZE_DATASET, (h5_id id), (id))

/* These functions have no counter of their own. They are wrapped because they cause many of a file's small
 * reads and writes, which the file's LAYER record must include. */
#define WRAP_OTHER(type, name, ...) H5_WRAP_OPERATION(type, name, H5_OTHER_OPERATION, __VA_ARGS__)
WRAP_OTHER(h5_id, H5Acreate2,      (h5_id id, const char *name, h5_id type_id, h5_id space_id, h5_id acpl_id, h5_id aapl_id),
                                   (id, name, type_id, space_id, acpl_id, aapl_id))
WRAP_OTHER(h5_id, H5Aopen,         (h5_id id, const char *name, h5_id aapl_id), (id, name, aapl_id))
WRAP_OTHER(h5_id, H5Aopen_by_name, (h5_id id, const char *object_name, const char *name, h5_id aapl_id, h5_id lapl_id),
                                   (id, object_name, name, aapl_id, lapl_id))
WRAP_OTHER(int,   H5Aread,         (h5_id id, h5_id type_id, void *data), (id, type_id, data))
WRAP_OTHER(int,   H5Awrite,        (h5_id id, h5_id type_id, const void *data), (id, type_id, data))
WRAP_OTHER(int,   H5Lexists,       (h5_id id, const char *name, h5_id lapl_id), (id, name, lapl_id))
WRAP_OTHER(int,   H5Ldelete,       (h5_id id, const char *name, h5_id lapl_id), (id, name, lapl_id))
WRAP_OTHER(int,   H5Ocopy,         (h5_id source_id, const char *source_name, h5_id id, const char *name, h5_id ocpypl_id, h5_id lcpl_id),
                                   (source_id, source_name, id, name, ocpypl_id, lcpl_id))
// clang-format on

/* The ids stay valid during the call, in which HDF5 runs the application's H5atclose callbacks. */
H5_OBSERVE(int, H5close, (void), (), drt_h5_invalidate_ids(library))
