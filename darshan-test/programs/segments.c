/* usage: segments shared|file_per_rank|collective
 * The access pattern of the IOR benchmark: each rank writes one block in each segment, syncs, and reads its
 * blocks back. */
#include "common.h"

#include <mpi.h>
#include <stdbool.h>
#include <sys/stat.h>

enum { TRANSFER_SIZE = 4096, TRANSFERS_PER_BLOCK = 8, SEGMENT_COUNT = 3 };

static char buffer[TRANSFER_SIZE], file_name[32] = "testfile";
static int rank;
/* The index of this rank among the ranks that share its file, and the number of those ranks. */
static int index_in_file, ranks_per_file;

static off_t get_transfer_offset(off_t transfer_index)
{
    return ((transfer_index / TRANSFERS_PER_BLOCK * ranks_per_file + index_in_file) * TRANSFERS_PER_BLOCK +
            transfer_index % TRANSFERS_PER_BLOCK) *
           TRANSFER_SIZE;
}

static void transfer_with_posix(bool is_write)
{
    int fd = open(file_name, is_write ? O_CREAT | O_RDWR : O_RDONLY, 0644);
    for (int i = 0; i < SEGMENT_COUNT * TRANSFERS_PER_BLOCK; i++)
        CHECK(lseek(fd, get_transfer_offset(i), SEEK_SET) >= 0 &&
              (is_write ? write(fd, buffer, TRANSFER_SIZE) : read(fd, buffer, TRANSFER_SIZE)) ==
                  TRANSFER_SIZE);
    CHECK((!is_write || !fsync(fd)) && !close(fd));
}

static void transfer_with_mpiio(bool is_write)
{
    MPI_File file;
    MPI_Status status;
    CHECK(!MPI_File_open(MPI_COMM_WORLD, file_name,
                         is_write ? MPI_MODE_CREATE | MPI_MODE_RDWR : MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    for (int i = 0; i < SEGMENT_COUNT * TRANSFERS_PER_BLOCK; i++)
        CHECK(!(is_write ? MPI_File_write_at_all(file, get_transfer_offset(i), buffer, TRANSFER_SIZE,
                                                 MPI_BYTE, &status)
                         : MPI_File_read_at_all(file, get_transfer_offset(i), buffer, TRANSFER_SIZE, MPI_BYTE,
                                                &status)));
    CHECK((!is_write || !MPI_File_sync(file)) && !MPI_File_close(&file));
}

static void write_and_read_file(void (*transfer_blocks)(bool is_write))
{
    struct stat status;
    for (int is_write = 1; is_write >= 0; is_write--) {
        transfer_blocks(is_write);
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK(!stat(file_name, &status) &&
              status.st_size == (off_t)ranks_per_file * SEGMENT_COUNT * TRANSFERS_PER_BLOCK * TRANSFER_SIZE);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    CHECK(index_in_file || !unlink(file_name));
}

static void run_shared_file(void)
{
    write_and_read_file(transfer_with_posix);
}

static void run_file_per_rank(void)
{
    snprintf(file_name, sizeof file_name, "testfile.%08d", rank);
    index_in_file = 0;
    ranks_per_file = 1;
    write_and_read_file(transfer_with_posix);
}

static void run_collective_io(void)
{
    write_and_read_file(transfer_with_mpiio);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {{"shared", run_shared_file},
                                             {"file_per_rank", run_file_per_rank},
                                             {"collective", run_collective_io},
                                             {0}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_per_file);
    index_in_file = rank;
    run_case(cases, argv[1]);
    return MPI_Finalize();
}
