/* Compares the runtime's definitions of an MPI interface with the installed mpi.h. */
#include "darshan-runtime/interpose/mpi-abi.h"

#include <assert.h>
#include <mpi.h>

int main(void)
{
    MPI_Status status = {0};
    const MPI_Count large_count = ((MPI_Count)5 << 32) + 0x80000007;
    MPI_Init(NULL, NULL);
    assert(drt_mpi_detect_abi());
    assert(MPI_SUCCESS == 0);
    assert(drt_mpi.handle_size == sizeof(MPI_Request));
    assert(sizeof(MPI_File) == sizeof(mpi_handle));
    assert(drt_mpi.status_size == sizeof status);
    assert(sizeof status <= sizeof(mpi_status));
    assert(drt_mpi.comm_world == (mpi_handle)MPI_COMM_WORLD);
    assert(drt_mpi.comm_self == (mpi_handle)MPI_COMM_SELF);
    assert(drt_mpi.byte == (mpi_handle)MPI_BYTE);
    assert(drt_mpi.datatype_null == (mpi_handle)MPI_DATATYPE_NULL);
    assert(drt_mpi.info_null == (mpi_handle)MPI_INFO_NULL);
    assert(drt_mpi.request_null == (mpi_handle)MPI_REQUEST_NULL);
    assert(drt_mpi.errors_return == (mpi_handle)MPI_ERRORS_RETURN);
    assert(drt_mpi.status_ignore == MPI_STATUS_IGNORE);
    assert(drt_mpi.status_ignore == MPI_STATUSES_IGNORE);
    MPI_Status_set_elements_x(&status, MPI_BYTE, large_count);
    MPI_Status_set_cancelled(&status, 1);
    assert(drt_mpi_get_status_bytes(&status) == large_count);
    return MPI_Finalize();
}
