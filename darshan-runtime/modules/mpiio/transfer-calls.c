/* Wrappers for the MPI-IO reads and writes whose count is an int. */
#include "darshan-runtime/modules/mpiio/transfer-wrappers.h"

#define WRAP_SPLIT_END(name, unused) \
    LAZY_WRAPPER(int, name, (mpi_handle handle, void *data, void *status)) \
    { \
        struct drt_mpiio_call call; \
        return drt_mpiio_begin_call_with_status(&call, handle, status) \
                   ? drt_mpiio_end_split_call(&call, REAL(name)(handle, data, call.status)) \
                   : REAL(name)(handle, data, status); \
    }

WRAP_ALL_TRANSFERS(read, DLOG_READ, , int)
WRAP_ALL_TRANSFERS(write, DLOG_WRITE, , int)
WRAP_MPI_AND_PMPI(WRAP_SPLIT_END, File_read_all_end, )
WRAP_MPI_AND_PMPI(WRAP_SPLIT_END, File_read_at_all_end, )
WRAP_MPI_AND_PMPI(WRAP_SPLIT_END, File_read_ordered_end, )
WRAP_MPI_AND_PMPI(WRAP_SPLIT_END, File_write_all_end, )
WRAP_MPI_AND_PMPI(WRAP_SPLIT_END, File_write_at_all_end, )
WRAP_MPI_AND_PMPI(WRAP_SPLIT_END, File_write_ordered_end, )
