/* A plug-in that writes 100 bytes from each rank to the file NAME through MPI-IO, and prints the rank count.
 * With IN_CONSTRUCTOR defined, it initializes MPI while it is loaded. With UNUSED defined, it makes only
 * local calls. */
#include "../common.h"

#include <mpi.h>

#ifndef NAME
#define NAME "out"
#endif

#ifdef IN_CONSTRUCTOR
__attribute__((constructor)) static void initialize_mpi(void)
{
    CHECK(!MPI_Init(NULL, NULL));
}
#endif

void run_plugin(void)
{
    static char data[100];
    static int (*volatile write_at)(MPI_File, MPI_Offset, const void *, int, MPI_Datatype, MPI_Status *) =
        MPI_File_write_at;
    int is_initialized, rank, rank_count;
    MPI_File file;
    CHECK(!MPI_Initialized(&is_initialized));
#ifdef UNUSED
    CHECK(!is_initialized);
    return;
#endif
    CHECK(is_initialized || !MPI_Init(NULL, NULL));
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    CHECK(!MPI_File_open(MPI_COMM_WORLD, NAME, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    CHECK(!write_at(file, rank * sizeof data, data, sizeof data, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(!MPI_File_close(&file));
    printf("%d\n", rank_count);
    CHECK(!MPI_Finalize());
}
