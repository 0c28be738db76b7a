/* The types and constants of HDF5's public binary interface that this module uses. They are the same from
 * HDF5 1.10 to 2.x, so one build supports all those versions and needs no hdf5.h.
 * darshan-test/mpi/test_hdf5.py compares them with the real headers. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_HDF5_ABI_H
#define DARSHAN_RUNTIME_MODULES_HDF5_HDF5_ABI_H

#include <stdint.h>

typedef int64_t h5_id; /* equivalent to hid_t */
/* The C type behind hsize_t differs between versions, so the ABI test defines these two macros itself. */
#ifndef H5_SIZE_TYPE
#define H5_SIZE_TYPE uint64_t
#define H5_SIGNED_SIZE_TYPE int64_t
#endif
typedef H5_SIZE_TYPE h5_size;               /* equivalent to hsize_t */
typedef H5_SIGNED_SIZE_TYPE h5_signed_size; /* equivalent to hssize_t */

/* H5_DEFAULT is the value of H5P_DEFAULT, H5S_ALL and H5E_DEFAULT. */
enum { H5_DEFAULT = 0, H5_MAX_DIMENSIONS = 32, H5_COLLECTIVE_TRANSFER = 1, H5_CHUNKED_LAYOUT = 2 };
enum { H5_ID_FILE = 1, H5_ID_GROUP = 2, H5_ID_DATATYPE = 3, H5_ID_DATASPACE = 4, H5_ID_DATASET = 5 };
enum { H5_SELECTION_POINTS = 1, H5_SELECTION_HYPERSLABS = 2, H5_SELECT_SET = 0 };
enum { H5_NATIVE_CONNECTOR = 0, H5_ACCESS_READ_WRITE = 1, H5_FEATURE_HAS_MPI = 0x100 };

/* Returns the H5_ID_* type of `id`, which HDF5 stores in the top byte. H5Iget_type would cost a library call
 * for each of the many ids that h5py releases. */
static inline int h5_get_id_type(h5_id id)
{
    return (int)(id >> 56);
}

#endif
