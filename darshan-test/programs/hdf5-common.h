/* Helpers of the test programs that use HDF5. */
#ifndef DARSHAN_TEST_PROGRAMS_HDF5_COMMON_H
#define DARSHAN_TEST_PROGRAMS_HDF5_COMMON_H

#include "darshan-test/programs/common.h"

#include <hdf5.h>

#define CHECK_H5(call) \
    ({ \
        int64_t h5_result = (call); \
        CHECK(h5_result >= 0); \
        h5_result; \
    })

/* The root group has no timestamps, so that the files of two runs can be compared. */
static inline hid_t create_hdf5_file(const char *name)
{
    hid_t fcpl = H5Pcreate(H5P_FILE_CREATE);
    CHECK_H5(H5Pset_obj_track_times(fcpl, 0));
    return CHECK_H5(H5Fcreate(name, H5F_ACC_TRUNC, fcpl, H5P_DEFAULT));
}

#endif
