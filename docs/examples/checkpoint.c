/* An MPI job with one efficient and one inefficient output. The checkpoint is written in one collective
 * call. The time series is written with one 8-byte write for each step. docs/tutorial.md corrects that. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { VALUE_COUNT = 1 << 20, STEP_COUNT = 200000 };
static double state[VALUE_COUNT];

static void write_or_abort(int fd, const void *data, size_t size)
{
    if (write(fd, data, size) != (ssize_t)size)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv)
{
    int rank;
    char path[32];
    MPI_File checkpoint;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    snprintf(path, sizeof path, "steps.%d", rank);
    int fd = open(path, O_CREAT | O_WRONLY | O_TRUNC, 0644);
    for (int step = 0; step < STEP_COUNT; step++) {
        state[step] = step * 0.5;
        write_or_abort(fd, &state[step], sizeof *state);
    }
    close(fd);

    MPI_File_open(MPI_COMM_WORLD, "checkpoint", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &checkpoint);
    MPI_File_write_at_all(checkpoint, rank * (MPI_Offset)sizeof state, state, VALUE_COUNT, MPI_DOUBLE,
                          MPI_STATUS_IGNORE);
    MPI_File_close(&checkpoint);
    return MPI_Finalize();
}
