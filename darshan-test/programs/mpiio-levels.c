/* usage: mpiio-levels blocking|nonblocking|split|late
 *
 * Writes and reads a two-dimensional array at each of MPI-IO's four access levels, in the files l0 to l3.
 * Each rank owns a block of columns. "late" is like "blocking", except that LATE_RANK enters the write of
 * level 3 at least DELAY_US after all other ranks, and that each rank prints its rank and the seconds that it
 * spent in the transfers of level 3. */
#include "darshan-test/programs/common.h"

#include <mpi.h>
#include <stdbool.h>

enum { ROW_COUNT = 64, BLOCK_WIDTH = 1000, LATE_RANK = 1, DELAY_US = 400000 };
static char data[ROW_COUNT * BLOCK_WIDTH];
static const char *call_style;

#define TRANSFER(verb, file, is_collective, offset, count) \
    ({ \
        MPI_Request request = MPI_REQUEST_NULL; \
        if (!strcmp(call_style, "nonblocking") || (!is_collective && !strcmp(call_style, "split"))) { \
            (is_collective ? MPI_File_i##verb##_at_all : MPI_File_i##verb##_at)(file, offset, data, count, \
                                                                                MPI_BYTE, &request); \
        } else if (is_collective && !strcmp(call_style, "split")) { \
            MPI_File_##verb##_at_all_begin(file, offset, data, count, MPI_BYTE); \
            MPI_File_##verb##_at_all_end(file, data, MPI_STATUS_IGNORE); \
        } else { \
            (is_collective ? MPI_File_##verb##_at_all : MPI_File_##verb##_at)(file, offset, data, count, \
                                                                              MPI_BYTE, MPI_STATUS_IGNORE); \
        } \
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */ \
    })

/* Returns on LATE_RANK only after every other rank has been inside its next MPI call for DELAY_US.
 *
 * Each other rank posts a receive and then creates a file. The late rank waits for that file and sends a
 * synchronous message, which completes only when the receiver makes progress inside its next MPI call. */
static void delay_late_rank(int rank, int rank_count, MPI_Request *receive_request)
{
    char path[32];
    if (rank != LATE_RANK) {
        MPI_Irecv(NULL, 0, MPI_BYTE, LATE_RANK, 0, MPI_COMM_WORLD, receive_request);
        snprintf(path, sizeof path, "ready%d", rank);
        close(create_file(path));
        return;
    }
    for (int other_rank = 0; other_rank < rank_count; other_rank++) {
        if (other_rank == LATE_RANK)
            continue;
        snprintf(path, sizeof path, "ready%d", other_rank);
        while (access(path, F_OK) != 0)
            usleep(1000);
        MPI_Ssend(NULL, 0, MPI_BYTE, other_rank, 0, MPI_COMM_WORLD);
    }
    usleep(DELAY_US);
}

int main(int argc, char **argv)
{
    int rank, rank_count;
    MPI_Datatype column_block;
    MPI_Info hints;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_Type_create_subarray(2, (int[]){ROW_COUNT, rank_count * BLOCK_WIDTH}, (int[]){ROW_COUNT, BLOCK_WIDTH},
                             (int[]){0, rank * BLOCK_WIDTH}, MPI_ORDER_C, MPI_BYTE, &column_block);
    MPI_Type_commit(&column_block);
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "cb_buffer_size", "1048576");
    call_style = argv[1];
    for (int level = 0; level < 4; level++) {
        char name[] = {'l', (char)('0' + level), '\0'};
        bool is_collective = level & 1, has_view = level & 2,
             has_late_rank = level == 3 && !strcmp(call_style, "late");
        int count = has_view ? sizeof data : BLOCK_WIDTH;
        MPI_Request receive_request = MPI_REQUEST_NULL;
        MPI_File file;
        MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, hints, &file);
        if (has_view)
            MPI_File_set_view(file, 0, MPI_BYTE, column_block, "native", MPI_INFO_NULL);
        if (has_late_rank)
            delay_late_rank(rank, rank_count, &receive_request);
        double start_time = MPI_Wtime();
        for (int row = 0; row < (has_view ? 1 : ROW_COUNT); row++)
            TRANSFER(write, file, is_collective, has_view ? 0 : (row * rank_count + rank) * BLOCK_WIDTH,
                     count);
        MPI_Barrier(MPI_COMM_WORLD);
        for (int row = 0; row < (has_view ? 1 : ROW_COUNT); row++)
            TRANSFER(read, file, is_collective, has_view ? 0 : (row * rank_count + rank) * BLOCK_WIDTH,
                     count);
        if (has_late_rank)
            printf("%d %f\n", rank, MPI_Wtime() - start_time);
        MPI_Wait(&receive_request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
        MPI_File_close(&file);
    }
    return MPI_Finalize();
}
