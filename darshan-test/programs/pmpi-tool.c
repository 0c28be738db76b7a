/* A second profiling tool, preloaded together with libdarshan. At MPI_Finalize, each rank prints its numbers
 * of MPI_Init_thread and MPI_File_open calls, and whether it intercepted any fsync. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static int init_count, open_count, fsync_count;

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    init_count++;
    return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_File_open(MPI_Comm comm, const char *path, int mode, MPI_Info info, MPI_File *file)
{
    open_count++;
    return PMPI_File_open(comm, path, mode, info, file);
}

int fsync(int fd)
{
    fsync_count++;
    return ((int (*)(int))dlsym(RTLD_NEXT, "fsync"))(fd);
}

int MPI_Finalize(void)
{
    fprintf(stderr, "tool: %d %d %d\n", init_count, open_count, fsync_count > 0);
    return PMPI_Finalize();
}
