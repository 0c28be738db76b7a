! Each rank writes 400 bytes twice through MPI-IO, and 6 bytes to a Fortran unit that it never closes.
! BINDING selects the MPI binding: 77 (mpif.h), 90 (module mpi) or 2008 (module mpi_f08).
program bindings
#if BINDING == 2008
  use mpi_f08
  implicit none
  type(MPI_File) :: file
  type(MPI_Request) :: request
#else
#if BINDING == 90
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: file, request
#endif
  integer :: rank, error, values(100) = 0
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_File_open(MPI_COMM_WORLD, 'out', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, error)
  call MPI_File_write_at_all(file, rank * 400_MPI_OFFSET_KIND, values, 100, MPI_INTEGER, MPI_STATUS_IGNORE, error)
  call MPI_File_iwrite_at(file, rank * 400_MPI_OFFSET_KIND, values, 100, MPI_INTEGER, request, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  call MPI_File_close(file, error)
  open(10, file='unit' // char(48 + rank))
  write(10, '(a)') 'hello'
  call MPI_Finalize(error)
end program
