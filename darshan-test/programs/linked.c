/* Makes a deterministic sequence of POSIX and stdio calls, for the linking tests. It compiles as C and as
 * C++, and with USE_MPI as an MPI program. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef USE_MPI
#include <mpi.h>
#endif
#ifdef __cplusplus
#include <fstream>
#endif

#define ASSERT(condition) ((condition) ? (void)0 : abort())

static char block[1000];

static void make_posix_calls(void)
{
    struct stat status;
    int fd = open("posix.dat", O_CREAT | O_RDWR, 0600);
    for (int i = 0; i < 10; i++)
        ASSERT(write(fd, block, sizeof block) == sizeof block);
    ASSERT(pread(fd, block, 300, 500) == 300 && fstat(fd, &status) == 0 && fsync(fd) == 0 && close(fd) == 0);
}

/* Writes more than the stream's buffer holds, so that a static libc calls wrapped functions internally. */
static void make_stdio_calls(void)
{
    char *line = NULL;
    size_t size = 0;
    FILE *file = tmpfile();
    ASSERT(file && fclose(file) == 0 && (file = fopen("stdio.dat", "a+")));
    for (int i = 0; i < 1000; i++)
        ASSERT(fprintf(file, "%9d", i) == 9 && fputc('\n', file) == '\n');
    rewind(file);
    for (int i = 0; i < 500; i++)
        ASSERT(getline(&line, &size, file) > 0);
    free(line);
    ASSERT(fclose(file) == 0);
#ifdef __cplusplus
    std::ofstream("stream.dat").write(block, 700);
#endif
}

#ifdef USE_MPI
static void make_mpiio_calls(void)
{
    int rank;
    MPI_File file;
    MPI_Request request;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_open(MPI_COMM_WORLD, "mpi.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, (MPI_Offset)rank * 1000, block, 1000, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_File_iread_at(file, 0, block, 100, MPI_BYTE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    MPI_File_close(&file);
    if (rank == 0) {
        make_posix_calls();
        make_stdio_calls();
    }
}
#endif

int main(int argc, char **argv)
{
    /* The child shares this process's memory, and a static libc terminates it through the wrapped _exit. */
    pid_t child;
    ASSERT(argc && posix_spawn(&child, "/no/such/program", NULL, NULL, argv, NULL) != 0);
#ifdef USE_MPI
    MPI_Init(&argc, &argv);
    make_mpiio_calls();
    MPI_Finalize();
#else
    make_posix_calls();
    make_stdio_calls();
#endif
    return 0;
}
