/* Workloads of small transfers through MPI-IO, HDF5 and PnetCDF, on one rank; see rounds.h. */
#include "darshan-test/bench/jobs/rounds.h"

#include <hdf5.h>
#include <pnetcdf.h>

enum { ROW_LENGTH = 8 };
static double data[ROW_LENGTH];

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the checker does not model MPI-IO requests
#define DEFINE_MPIIO_WORKLOAD(name, function, ...) \
    static double name(void) \
    { \
        MPI_File file; \
        MPI_File_open(MPI_COMM_WORLD, "plain", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file); \
        double ns_per_call = \
            TIME_CALLS(!function(file, i % 64 * sizeof data, data, ROW_LENGTH, MPI_DOUBLE, __VA_ARGS__)); \
        MPI_File_close(&file); \
        return ns_per_call; \
    }

static int write_and_wait_for_request(MPI_File file, MPI_Offset offset, void *buffer, int count,
                                      MPI_Datatype type, MPI_Status *status)
{
    MPI_Request request;
    return MPI_File_iwrite_at(file, offset, buffer, count, type, &request) || MPI_Wait(&request, status);
}

DEFINE_MPIIO_WORKLOAD(write_mpiio_independent, MPI_File_write_at, MPI_STATUS_IGNORE)
DEFINE_MPIIO_WORKLOAD(write_mpiio_collective, MPI_File_write_at_all, MPI_STATUS_IGNORE)
DEFINE_MPIIO_WORKLOAD(write_mpiio_nonblocking, write_and_wait_for_request, MPI_STATUS_IGNORE)

static double wait_for_message(void)
{
    MPI_Request request;
    return TIME_CALLS(!MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request) &&
                      !MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD) &&
                      !MPI_Wait(&request, MPI_STATUS_IGNORE));
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static double time_h5dwrite(bool uses_mpiio, bool writes_whole_dataset)
{
    hid_t access_list = H5Pcreate(H5P_FILE_ACCESS),
          memory_space = H5Screate_simple(1, (hsize_t[]){ROW_LENGTH}, NULL);
    hid_t file_space =
        H5Screate_simple(2, (hsize_t[]){writes_whole_dataset ? 1 : call_count, ROW_LENGTH}, NULL);
    if (uses_mpiio)
        H5Pset_fapl_mpio(access_list, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access_list);
    hid_t dataset =
        H5Dcreate2(file, "x", H5T_NATIVE_DOUBLE, file_space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    double ns_per_call =
        writes_whole_dataset
            ? TIME_CALLS(!H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, data))
            : TIME_CALLS(!H5Sselect_hyperslab(file_space, H5S_SELECT_SET, (hsize_t[]){i, 0}, NULL,
                                              (hsize_t[]){1, ROW_LENGTH}, NULL) &&
                         !H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory_space, file_space, H5P_DEFAULT, data));
    H5Dclose(dataset);
    H5Fclose(file);
    return ns_per_call;
}

static double write_hdf5_row_with_mpiio(void)
{
    return time_h5dwrite(true, false);
}

static double write_hdf5_row(void)
{
    return time_h5dwrite(false, false);
}

static double write_hdf5_dataset(void)
{
    return time_h5dwrite(false, true);
}

static double write_pnetcdf_row(void)
{
    int file, dimensions[2], variable;
    ncmpi_create(MPI_COMM_WORLD, "a.nc", NC_CLOBBER, MPI_INFO_NULL, &file);
    ncmpi_def_dim(file, "rows", call_count, &dimensions[0]);
    ncmpi_def_dim(file, "columns", ROW_LENGTH, &dimensions[1]);
    ncmpi_def_var(file, "x", NC_DOUBLE, 2, dimensions, &variable);
    ncmpi_enddef(file);
    ncmpi_begin_indep_data(file);
    double ns_per_call = TIME_CALLS(
        !ncmpi_put_vara_double(file, variable, (MPI_Offset[]){i, 0}, (MPI_Offset[]){1, ROW_LENGTH}, data));
    ncmpi_close(file);
    return ns_per_call;
}

// clang-format off
#define WORKLOADS(X) X(write_mpiio_independent) X(write_mpiio_collective) X(write_mpiio_nonblocking) \
    X(wait_for_message) X(write_hdf5_row_with_mpiio) X(write_hdf5_row) X(write_hdf5_dataset) \
    X(write_pnetcdf_row)
// clang-format on

int main(int argc, char **argv)
{
    const struct workload workloads[] = {WORKLOADS(WORKLOAD){0}},
                          *workload = select_workload(workloads, argc, argv);
    MPI_Init(NULL, NULL);
    while (read_request())
        write_result(workload->run());
    return MPI_Finalize();
}
