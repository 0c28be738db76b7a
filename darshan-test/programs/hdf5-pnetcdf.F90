! Each rank writes 100 integers through the Fortran bindings of HDF5 and of PnetCDF.
program hdf5_pnetcdf
  use mpi
  use hdf5
  use pnetcdf
  implicit none
  integer :: rank, error, values(100) = 7, nc_file, dimension_id, variable_id
  integer(hid_t) :: file, space, dataset
  integer(hsize_t) :: extent(1) = 100
  integer(MPI_OFFSET_KIND) :: length = 200, start(1), count(1) = 100

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call h5open_f(error)
  call h5fcreate_f(achar(iachar('a') + rank) // '.h5', H5F_ACC_TRUNC_F, file, error)
  call h5screate_simple_f(1, extent, space, error)
  call h5dcreate_f(file, 'x', H5T_NATIVE_INTEGER, space, dataset, error)
  call h5dwrite_f(dataset, H5T_NATIVE_INTEGER, values, extent, error)
  call h5dclose_f(dataset, error)
  call h5fclose_f(file, error)
  call h5close_f(error)

  start = 1 + 100 * rank
  error = nf90mpi_create(MPI_COMM_WORLD, 'a.nc', NF90_CLOBBER, MPI_INFO_NULL, nc_file)
  error = nf90mpi_def_dim(nc_file, 'n', length, dimension_id)
  error = nf90mpi_def_var(nc_file, 'x', NF90_INT, dimension_id, variable_id)
  error = nf90mpi_enddef(nc_file)
  error = nf90mpi_put_var_all(nc_file, variable_id, values, start, count)
  error = nf90mpi_close(nc_file)
  call MPI_Finalize(error)
end program
