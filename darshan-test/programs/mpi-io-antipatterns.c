/* usage: mpi-io-antipatterns CASE antipattern|fixed
 * Each case does the same work on two ranks, either with one I/O anti-pattern or without it. MPI-IO errors
 * abort the job. Link with simulated-clock.c and simulated-mpi-clock.c. */
#include "common.h"
#include "simulated-clock.h"

#include <mpi.h>
#include <signal.h>
#include <stdbool.h>

static char buffer[MIB];
static bool with_antipattern;
static int rank, rank_count;

/* Writes `block_count` blocks of 1 MiB, starting at block number `first_block`. */
static void write_blocks(const char *name, long first_block, long block_count)
{
    int fd = create_file(name);
    for (long block = first_block; block < first_block + block_count; block++)
        CHECK(pwrite(fd, buffer, MIB, block * MIB) == MIB);
    close(fd);
}

static void write_private_file(long block_count)
{
    char name[32];
    snprintf(name, sizeof name, "data%d", rank);
    if (block_count)
        write_blocks(name, 0, block_count);
}

/* Opens the file "data" with every rank as an aggregator. It is extended to 16 MiB first, so that the bytes
 * read by data sieving do not depend on which rank writes first. */
static MPI_File open_shared_file(void)
{
    MPI_File file;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "romio_cb_write", "enable");
    MPI_Info_set(info, "romio_ds_write", "enable");
    MPI_Info_set(info, "cb_config_list", "*:*");
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
    MPI_File_set_size(file, 16 * MIB);
    return file;
}

/* The view gives each rank one block of `block_size` bytes in every `stride` bytes. */
static void set_strided_view(MPI_File file, int block_size, int stride)
{
    MPI_Datatype block, file_type;
    MPI_Type_contiguous(block_size, MPI_BYTE, &block);
    MPI_Type_create_resized(block, 0, stride, &file_type);
    MPI_Type_commit(&file_type);
    MPI_File_set_view(file, (MPI_Offset)rank * block_size, MPI_BYTE, file_type, "native", MPI_INFO_NULL);
}

static void run_single_rank(void)
{
    write_private_file(!with_antipattern ? 8 : rank == 0 ? 8 * rank_count : 0);
}

/* Every rank raises SIGKILL after its I/O is complete, without MPI_Finalize. */
static void run_killed_single_rank(void)
{
    run_single_rank();
    MPI_Barrier(MPI_COMM_WORLD);
    raise(SIGKILL);
}

static void run_single_rank_shared_file(void)
{
    write_blocks("data", 8L * rank, !with_antipattern ? 8 : rank == 0 ? 8 * rank_count : 0);
}

static void run_straggler(void)
{
    write_private_file(!with_antipattern ? 8 : rank == 1 ? 12 : 4);
}

static void run_late_arrival(void)
{
    MPI_File file = open_shared_file();
    set_strided_view(file, KIB, KIB * rank_count);
    if (!with_antipattern || rank == 1)
        simulated_time_ns += 500 * MILLISECOND;
    MPI_File_write_all(file, buffer, MIB, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* With the anti-pattern, the ranks alternately enter the collective write 60 ms late, so that their total
 * wait times are equal. */
static void run_collective_overhead(void)
{
    MPI_File file = open_shared_file();
    int step_count = with_antipattern ? 8 : 1;
    set_strided_view(file, KIB, KIB * rank_count);
    for (int step = 0; step < step_count; step++) {
        if (with_antipattern && step % rank_count == rank)
            simulated_time_ns += 60 * MILLISECOND;
        MPI_File_write_all(file, buffer, MIB / step_count, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
}

static void run_independent_io(void)
{
    enum { BLOCK_SIZE = 256, BLOCK_COUNT = 400 };
    MPI_File file = open_shared_file();
    if (with_antipattern) {
        for (long i = 0; i < BLOCK_COUNT; i++)
            MPI_File_write_at(file, (i * rank_count + rank) * BLOCK_SIZE, buffer, BLOCK_SIZE, MPI_BYTE,
                              MPI_STATUS_IGNORE);
    } else {
        set_strided_view(file, BLOCK_SIZE, BLOCK_SIZE * rank_count);
        MPI_File_write_all(file, buffer, BLOCK_SIZE * BLOCK_COUNT, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
}

static void run_amplification(void)
{
    MPI_File file = open_shared_file();
    if (with_antipattern)
        set_strided_view(file, KIB, 8 * KIB);
    MPI_File_write_at(file, with_antipattern ? 0 : rank * MIB, buffer, MIB, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* With the anti-pattern, MPI must pack every other byte of the buffer. */
static void run_library_overhead(void)
{
    enum { BLOCK_SIZE = MIB / 4 };
    MPI_Datatype memory_type;
    MPI_Type_vector(BLOCK_SIZE, 1, with_antipattern ? 2 : 1, MPI_BYTE, &memory_type);
    MPI_Type_commit(&memory_type);
    MPI_File file = open_shared_file();
    for (long i = 0; i < 4; i++)
        MPI_File_write_at(file, (i * rank_count + rank) * BLOCK_SIZE, buffer, 1, memory_type,
                          MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* The two variants differ only in the stripe count, which the test sets. */
static void run_poor_striping(void)
{
    write_blocks("data", 128L * rank, 128);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"single_rank", run_single_rank},
        {"killed_single_rank", run_killed_single_rank},
        {"single_rank_shared_file", run_single_rank_shared_file},
        {"straggler", run_straggler},
        {"late_arrival", run_late_arrival},
        {"collective_overhead", run_collective_overhead},
        {"independent_io", run_independent_io},
        {"amplification", run_amplification},
        {"library_overhead", run_library_overhead},
        {"poor_striping", run_poor_striping},
        {0},
    };
    CHECK(argc == 3);
    with_antipattern = strcmp(argv[2], "antipattern") == 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    run_case(cases, argv[1]);
    return MPI_Finalize();
}
