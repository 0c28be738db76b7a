/* An MPI library with a binary interface that the runtime does not support. With PROGRAM defined, this file
 * is instead an application that uses that library. */
#include "common.h"

int MPI_Init(int *argc, char ***argv);
int MPI_File_open(long comm, const char *path, int mode, long info, long *file);
int MPI_Finalize(void);

#ifdef PROGRAM
int main(void)
{
    long file = 0;
    CHECK(!MPI_Init(NULL, NULL));
    CHECK(!MPI_File_open(1, "out", 0, 0, &file));
    CHECK(file == 7);
    return MPI_Finalize();
}
#else
int MPI_Init(int *argc, char ***argv)
{
    return argc || argv;
}

int MPI_File_open(long comm, const char *path, int mode, long info, long *file)
{
    write_zeros(create_file(path), 100);
    *file = 7;
    return comm != 1 || mode || info;
}

int MPI_Finalize(void)
{
    return 0;
}
#endif
