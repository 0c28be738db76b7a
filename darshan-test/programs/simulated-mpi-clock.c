/* A shared library that extends the model of simulated-clock.c to MPI. It is interposed between the profiler
 * and the MPI library. */
#include "intercept-mpi.h"
#include "simulated-clock.h"

#include <mpi.h>

/* Simulates a barrier: sets every rank's simulated_time_ns to the maximum over all ranks. */
static void synchronize_clocks(void)
{
    PMPI_Allreduce(MPI_IN_PLACE, &simulated_time_ns, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
}

/* A collective write starts when the last rank arrives, and ends when the last rank has written. */
static int simulate_write_all(MPI_File file, const void *buffer, int count, MPI_Datatype type,
                              MPI_Status *status)
{
    synchronize_clocks();
    int result = PMPI_File_write_all(file, buffer, count, type, status);
    synchronize_clocks();
    return result;
}

/* Packing a non-contiguous buffer takes 1 microsecond per byte. */
static int simulate_write_at(MPI_File file, MPI_Offset offset, const void *buffer, int count,
                             MPI_Datatype type, MPI_Status *status)
{
    int size;
    MPI_Aint lower_bound, extent;
    PMPI_Type_size(type, &size);
    PMPI_Type_get_extent(type, &lower_bound, &extent);
    if (extent != size)
        simulated_time_ns += 1000L * size * count;
    return PMPI_File_write_at(file, offset, buffer, count, type, status);
}

__attribute__((constructor)) static void install_simulation(void)
{
    intercept_mpi_function("MPI_File_write_all", simulate_write_all);
    intercept_mpi_function("MPI_File_write_at", simulate_write_at);
}
