! Writes 10,000 bytes to posix.dat, and with USE_MPI 1,000 bytes per rank to mpi.dat, for the linking tests.
! Without MPI, unit 10 stays open, so the Fortran runtime flushes it at exit.
program linked
#ifdef USE_MPI
    use mpi
#endif
    implicit none
    character(1000) :: block = 'x'
    integer :: rank = 0
#ifdef USE_MPI
    integer :: file, error
    call mpi_init(error)
    call mpi_comm_rank(mpi_comm_world, rank, error)
    call mpi_file_open(mpi_comm_world, 'mpi.dat', mpi_mode_create + mpi_mode_rdwr, mpi_info_null, file, error)
    call mpi_file_write_at_all(file, rank * 1000_mpi_offset_kind, block, 1000, mpi_byte, mpi_status_ignore, error)
    call mpi_file_close(file, error)
#endif
    if (rank == 0) then
        open (10, file='posix.dat', access='stream')
        write (10) repeat(block, 10)
    end if
#ifdef USE_MPI
    if (rank == 0) close (10)
    call mpi_finalize(error)
#endif
end program
