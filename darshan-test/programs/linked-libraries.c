/* Writes 250 integers through HDF5 and through PnetCDF, for the linking tests. */
#include <hdf5.h>
#include <pnetcdf.h>

static int values[250];

static int write_hdf5_file(void)
{
    hid_t file = H5Fcreate("hdf5.dat", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(1, (hsize_t[]){250}, NULL);
    hid_t dataset = H5Dcreate2(file, "set.dat", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    return H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) || H5Dclose(dataset) ||
           H5Fclose(file);
}

int main(void)
{
    int file, dimension, variable;
    return MPI_Init(NULL, NULL) || write_hdf5_file() ||
           ncmpi_create(MPI_COMM_WORLD, "netcdf.dat", NC_CLOBBER, MPI_INFO_NULL, &file) ||
           ncmpi_def_dim(file, "x", 250, &dimension) ||
           ncmpi_def_var(file, "variable.dat", NC_INT, 1, &dimension, &variable) || ncmpi_enddef(file) ||
           ncmpi_put_var_int_all(file, variable, values) || ncmpi_close(file) || MPI_Finalize();
}
