/* usage: traced CASE ITERATION_COUNT
 * Access patterns for the tests and benchmarks of tracing. Some cases require -DWITH_MPI or -DWITH_PNETCDF.
 */
#include "common.h"

#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif
#ifdef WITH_PNETCDF
#include <pnetcdf.h>
#endif

static long iteration_count;
static int rank, rank_count = 1;
static char buffer[1 << 16];

static void write_at_offset(int fd, long size, long offset)
{
    CHECK(pwrite(fd, buffer, size, offset) == size);
}

/* The offsets wrap around, so that the file stays in the page cache during a long run. */
static void write_small_blocks(void)
{
    int fd = create_file("data");
    for (long i = 0; i < iteration_count; i++)
        write_at_offset(fd, 64, i % 50000 * 128);
    close(fd);
}

static void write_strided_blocks(void)
{
    int fd = create_file("data");
    for (long i = 0; i < iteration_count; i++)
        write_at_offset(fd, 8, (i * rank_count + rank) * 16);
    close(fd);
}

static void write_random_aligned_blocks(void)
{
    unsigned short seed[3] = {rank};
    int fd = create_file("data");
    for (long i = 0; i < iteration_count; i++)
        write_at_offset(fd, 512 * (1 + nrand48(seed) % 8), 512 * (nrand48(seed) % 65536));
    close(fd);
}

static void write_random_unaligned_blocks(void)
{
    unsigned short seed[3] = {rank};
    int fd = create_file("data");
    for (long i = 0; i < iteration_count; i++)
        write_at_offset(fd, 1 + nrand48(seed) % 4096, nrand48(seed) % (1 << 25));
    close(fd);
}

/* Writes IOR's pattern to a shared file, with one block per rank in each segment, and one file per rank. */
static void write_segments(void)
{
    char name[32];
    snprintf(name, sizeof name, "run0.%03d.out", rank);
    int shared_fd = create_file("data"), private_fd = create_file(name);
    if (rank == 0)
        CHECK(access("data", F_OK) == 0);
    for (long segment = 0; segment < iteration_count; segment++) {
        for (long i = 0; i < 5; i++)
            write_at_offset(shared_fd, 100, (segment * rank_count + rank) * 500 + i * 100);
        write_at_offset(private_fd, 10, segment * 10);
    }
    close(shared_fd);
    close(private_fd);
}

static void write_two_files(void)
{
    int first_fd = create_file("data"), second_fd = create_file("more");
    for (long i = 0; i < iteration_count; i++) {
        write_at_offset(first_fd, 1, i % 1000);
        write_at_offset(second_fd, 2, i % 1000);
    }
}

static void write_many_files(void)
{
    for (long i = 0; i < iteration_count; i++) {
        char name[32];
        snprintf(name, sizeof name, "file%ld", i);
        int fd = create_file(name);
        write_at_offset(fd, 1 + i % 100, 0);
        close(fd);
        unlink(name);
    }
}

static void *write_from_one_thread(void *thread_index)
{
    int fd = create_file("data");
    for (long i = 0; i < iteration_count; i++)
        write_at_offset(fd, 1 + *(int *)thread_index, i);
    close(fd);
    return NULL;
}

static void write_from_threads(void)
{
    pthread_t threads[4];
    int thread_indices[4] = {0, 1, 2, 3};
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, write_from_one_thread, &thread_indices[i]) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void write_blocks_and_raise_sigkill(void)
{
    write_random_unaligned_blocks();
    raise(SIGKILL);
}

static void write_three_sizes(void)
{
    int small_fd = create_file("small"), large_fd = create_file("large"),
        unaligned_fd = create_file("unaligned");
    for (long i = 0; i < iteration_count; i++) {
        write_at_offset(small_fd, 4096, i << 20);
        write_at_offset(large_fd, 65536, i << 20);
        write_at_offset(unaligned_fd, 65536, (i << 20) + 1);
    }
}

static void make_every_call(void)
{
    struct stat status;
    CHECK(mkdir("d", 0700) == 0);
    int fd = open("d/f", O_WRONLY | O_CREAT | O_EXCL, 0600);
    CHECK(write(fd, buffer, 10) == 10 && lseek(fd, 100, SEEK_SET) == 100 && write(fd, buffer, 5) == 5);
    CHECK(read(fd, buffer, 1) < 0 && ftruncate(fd, 50) == 0 && posix_fallocate(fd, 10, 90) == 0);
    CHECK(fdatasync(fd) == 0 && fstat(fd, &status) == 0 && close(fd) == 0);
    CHECK(rename("d/f", "d/g") == 0 && open("d/f", O_RDONLY) < 0);
    FILE *file = fopen("d/g", "r+");
    CHECK(file && fread(buffer, 1, 3, file) == 3 && fread(buffer, 1, 4, file) == 4 &&
          fseek(file, 20, SEEK_SET) == 0);
    CHECK(fprintf(file, "%d", 123) == 3 && fflush(file) == 0 && fclose(file) == 0);
    CHECK(unlink("d/g") == 0 && rmdir("d") == 0);
}

#ifdef WITH_MPI
/* Each rank's file view has two blocks of 8 bytes in each tile. */
static void write_through_view(void)
{
    MPI_File file;
    MPI_Datatype vector_type, tile_type;
    MPI_Request request;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 10 * rank, buffer, 10, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Type_vector(2, 2, 3, MPI_INT, &vector_type);
    MPI_Type_create_resized(vector_type, 0, 20 * rank_count, &tile_type);
    MPI_Type_commit(&tile_type);
    MPI_File_set_view(file, 1000 + 20 * rank, MPI_INT, tile_type, "native", MPI_INFO_NULL);
    for (long i = 0; i < iteration_count; i++)
        MPI_File_write_all(file, buffer, 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 2, buffer, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    MPI_File_close(&file);
}

static void write_with_shared_pointer(void)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    for (long i = 0; i < iteration_count; i++)
        MPI_File_write_shared(file, buffer, 10, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void write_in_rank_order(void)
{
    int fd = create_file("data");
    for (long offset = 0; offset < iteration_count * rank_count; offset++) {
        if (offset % rank_count == rank)
            write_at_offset(fd, 1, offset);
        usleep(2000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}
#endif

#ifdef WITH_PNETCDF
static void write_pnetcdf_variable(void)
{
    int file, dimension, variable;
    CHECK(ncmpi_create(MPI_COMM_WORLD, "data", NC_CLOBBER, MPI_INFO_NULL, &file) == NC_NOERR);
    ncmpi_def_dim(file, "x", iteration_count * rank_count, &dimension);
    ncmpi_def_var(file, "v", NC_INT, 1, &dimension, &variable);
    ncmpi_enddef(file);
    CHECK(ncmpi_put_vara_int_all(file, variable, &(MPI_Offset){iteration_count * rank},
                                 &(MPI_Offset){iteration_count}, (void *)buffer) == NC_NOERR);
    ncmpi_close(file);
}
#endif

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"small", write_small_blocks},
        {"strided", write_strided_blocks},
        {"at_random", write_random_aligned_blocks},
        {"unaligned", write_random_unaligned_blocks},
        {"blocks", write_segments},
        {"many_files", write_many_files},
        {"two_files", write_two_files},
        {"threads", write_from_threads},
        {"killed", write_blocks_and_raise_sigkill},
        {"sizes", write_three_sizes},
        {"every_call", make_every_call},
#ifdef WITH_PNETCDF
        {"variable", write_pnetcdf_variable},
#endif
#ifdef WITH_MPI
        {"views", write_through_view},
        {"in_turn", write_in_rank_order},
        {"shared_pointer", write_with_shared_pointer},
#endif
        {0},
    };
    CHECK(argc == 3);
    iteration_count = atol(argv[2]);
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
#endif
    run_case(cases, argv[1]);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
