/* usage: mpi-jobs CASE
 *
 * MPI jobs with known I/O. Where a case prints expected counter values, rank 0 prints the totals of all
 * ranks. */
#include "common.h"

#include <errno.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>

enum { INT_COUNT = 100 };
/* A rank that waits to be killed exits after this timeout, so that a failed test leaves no running process.
 */
enum { KILL_TIMEOUT_SECONDS = 900 };

static int rank, rank_count;
static char file_name[32], data[MIB];
static MPI_File file;
static MPI_Request request;
static MPI_Status status;
static MPI_Offset offset;

static void print_expected_total(const char *counter, long long value_per_rank)
{
    if (!rank)
        print_expected_counter(file_name, counter, value_per_rank * rank_count);
}

static void open_next_file(void)
{
    static int file_count;
    snprintf(file_name, sizeof file_name, "m%d", file_count++);
    if (!rank)
        create_input_file(file_name, INT_COUNT * rank_count);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(!MPI_File_open(MPI_COMM_WORLD, file_name, MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    offset = (MPI_Offset)rank * 4 * INT_COUNT;
}

static void finish_transfer_test(int error, const char *call_counter, const char *byte_counter)
{
    CHECK(!error);
    CHECK(!MPI_File_close(&file));
    print_expected_total(call_counter, 1);
    print_expected_total(byte_counter, 4 * INT_COUNT);
}

#define CALL_AND_WAIT(call) ((call) || MPI_Wait(&request, MPI_STATUS_IGNORE))
#define BUFFER data, INT_COUNT, MPI_INT
#define TEST_TRANSFER(call, kind, call_suffix, byte_suffix) \
    (open_next_file(), finish_transfer_test(call, "MPIIO_" kind "_" call_suffix, "MPIIO_BYTES_" byte_suffix))
#define TEST_ALL_TRANSFERS(verb, suffix, ...) \
    do { \
        TEST_TRANSFER(MPI_File_##verb##suffix(file, BUFFER, &status), "INDEP", __VA_ARGS__); \
        TEST_TRANSFER(MPI_File_##verb##_at##suffix(file, offset, BUFFER, MPI_STATUS_IGNORE), "INDEP", \
                      __VA_ARGS__); \
        TEST_TRANSFER(MPI_File_##verb##_shared##suffix(file, BUFFER, &status), "INDEP", __VA_ARGS__); \
        TEST_TRANSFER(MPI_File_##verb##_all##suffix(file, BUFFER, &status), "COLL", __VA_ARGS__); \
        TEST_TRANSFER(MPI_File_##verb##_at_all##suffix(file, offset, BUFFER, MPI_STATUS_IGNORE), "COLL", \
                      __VA_ARGS__); \
        TEST_TRANSFER(MPI_File_##verb##_ordered##suffix(file, BUFFER, &status), "COLL", __VA_ARGS__); \
        TEST_TRANSFER(MPI_File_##verb##_all_begin##suffix(file, BUFFER) || \
                          MPI_File_##verb##_all_end(file, data, &status), \
                      "SPLIT", __VA_ARGS__); \
        TEST_TRANSFER(MPI_File_##verb##_at_all_begin##suffix(file, offset, BUFFER) || \
                          MPI_File_##verb##_at_all_end(file, data, MPI_STATUS_IGNORE), \
                      "SPLIT", __VA_ARGS__); \
        TEST_TRANSFER(MPI_File_##verb##_ordered_begin##suffix(file, BUFFER) || \
                          MPI_File_##verb##_ordered_end(file, data, &status), \
                      "SPLIT", __VA_ARGS__); \
        TEST_TRANSFER(CALL_AND_WAIT(MPI_File_i##verb##suffix(file, BUFFER, &request)), "NB", __VA_ARGS__); \
        TEST_TRANSFER(CALL_AND_WAIT(MPI_File_i##verb##_at##suffix(file, offset, BUFFER, &request)), "NB", \
                      __VA_ARGS__); \
        TEST_TRANSFER(CALL_AND_WAIT(MPI_File_i##verb##_shared##suffix(file, BUFFER, &request)), "NB", \
                      __VA_ARGS__); \
        if (!has_nonblocking_collectives()) \
            break; \
        TEST_TRANSFER(CALL_AND_WAIT(MPI_File_i##verb##_all##suffix(file, BUFFER, &request)), "NB", \
                      __VA_ARGS__); \
        TEST_TRANSFER(CALL_AND_WAIT(MPI_File_i##verb##_at_all##suffix(file, offset, BUFFER, &request)), \
                      "NB", __VA_ARGS__); \
    } while (0)

/* Open MPI's copy of ROMIO crashes in the non-blocking collective functions, even without a profiler. */
static int has_nonblocking_collectives(void)
{
    return strcmp(getenv("OMPI_MCA_io") ?: "", "romio321") != 0;
}

static void call_every_transfer(void)
{
    TEST_ALL_TRANSFERS(write, , "WRITES", "WRITTEN");
    TEST_ALL_TRANSFERS(read, , "READS", "READ");
#if MPI_VERSION >= 4
    TEST_ALL_TRANSFERS(write, _c, "WRITES", "WRITTEN");
    TEST_ALL_TRANSFERS(read, _c, "READS", "READ");
#endif
}

enum wait_function { WAITALL, TESTALL, WAITANY, TESTANY, WAITSOME, TESTSOME, TEST, WAIT_FUNCTION_COUNT };
enum { MAX_REQUESTS = 12 };

/* Returns the index of the last request that is not complete, or -1. */
static int find_last_active_request(const MPI_Request *requests, int count)
{
    while (count && requests[count - 1] == MPI_REQUEST_NULL)
        count--;
    return count - 1;
}

static void complete_requests(enum wait_function function, int count, MPI_Request *requests,
                              MPI_Status *statuses)
{
    int is_complete, index, completed_count, indices[MAX_REQUESTS];
    for (int last_index; (last_index = find_last_active_request(requests, count)) >= 0;)
        CHECK(!(function == WAITALL    ? MPI_Waitall(count, requests, statuses)
                : function == TESTALL  ? MPI_Testall(count, requests, &is_complete, statuses)
                : function == WAITANY  ? MPI_Waitany(count, requests, &index, statuses)
                : function == TESTANY  ? MPI_Testany(count, requests, &index, &is_complete, statuses)
                : function == WAITSOME ? MPI_Waitsome(count, requests, &completed_count, indices, statuses)
                : function == TESTSOME ? MPI_Testsome(count, requests, &completed_count, indices, statuses)
                                       : MPI_Test(&requests[last_index], &is_complete, statuses)));
}

static void call_every_wait(void)
{
    MPI_Request requests[MAX_REQUESTS];
    MPI_Status statuses[MAX_REQUESTS];
    for (int function = 0; function < WAIT_FUNCTION_COUNT; function++) {
        for (int has_statuses = 0; has_statuses <= 1; has_statuses++) {
            int count = has_statuses ? 3 : MAX_REQUESTS;
#ifdef MPICH
            /* Even without a profiler, MPICH 4.0 aborts after MPI_Testall finds only some writes complete. */
            count = function == TESTALL ? 2 : count;
#endif
            open_next_file();
            requests[0] = MPI_REQUEST_NULL;
            for (int i = 1; i < count; i++)
                CHECK(!MPI_File_iwrite_at(file, offset + 20 * i, data, i, MPI_BYTE, &requests[i]));
            complete_requests(function, count, requests, has_statuses ? statuses : MPI_STATUSES_IGNORE);
            CHECK(!MPI_File_close(&file));
            print_expected_total("MPIIO_BYTES_WRITTEN", count * (count - 1) / 2);
        }
    }
}

/* Makes a short read, empty transfers, an empty view and a failing open. Errors are fatal for the view and
 * the calls after it, so that a failing MPI call of the profiler aborts the job. */
static void call_edge_cases(void)
{
    MPI_Datatype empty_type;
    MPI_Info info;
    int bytes_read;
    open_next_file();
    MPI_File_read_at(file, 10 * INT_COUNT * rank_count - 7, data, INT_COUNT, MPI_BYTE, &status);
    MPI_Get_count(&status, MPI_BYTE, &bytes_read);
    print_expected_total("MPIIO_BYTES_READ", bytes_read);
    MPI_File_write_at(file, 0, data, 0, MPI_DATATYPE_NULL, &status);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_Type_contiguous(0, MPI_INT, &empty_type);
    MPI_Type_commit(&empty_type);
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_nodes", "1");
    MPI_File_set_view(file, 0, MPI_INT, rank ? empty_type : MPI_INT, "native", info);
    MPI_File_write_all(file, data, 0, MPI_INT, &status);
    MPI_File_sync(file);
    MPI_File_close(&file);
    print_expected_total("MPIIO_BYTES_WRITTEN", 0);
    print_expected_total("MPIIO_COLL_WRITES", 1);
    print_expected_total("MPIIO_COLL_OPENS", 1);
    print_expected_total("MPIIO_VIEWS", 1);
    print_expected_total("MPIIO_HINTS", 1);
    print_expected_total("MPIIO_SYNCS", 1);
    CHECK(MPI_File_open(MPI_COMM_SELF, "missing/file", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS);
}

/* Rank R writes R + 1 blocks of 1000 bytes to the file "shared", and 10 bytes to "ownR". Each even rank also
 * writes 20 bytes to "even". */
static void write_uneven_sizes(void)
{
    int fd = create_file("shared");
    for (int i = 0; i <= rank; i++)
        CHECK(pwrite(fd, data, 1000, 100000L * rank + 1000L * i) == 1000);
    snprintf(file_name, sizeof file_name, "own%d", rank);
    write_zeros(create_file(file_name), 10);
    if (rank % 2 == 0)
        write_zeros(create_file("even"), 20);
}

/* Looks up 30,000 missing paths. That creates so many records that the keys, the shared records and the
 * compressed regions each need several messages in the reduction. */
static void look_up_many_paths(void)
{
    for (int i = 0; i < 30000; i++) {
        snprintf(file_name, sizeof file_name, "%d-%d/file", i % 3 ? -1 : rank, i);
        CHECK(access(file_name, F_OK) != 0);
    }
}

static void print_line_on_last_rank(void)
{
    write_uneven_sizes();
    if (rank == rank_count - 1)
        printf("hello\n");
}

static void *write_files_until_exit(void *first_write_done)
{
    for (long i = 0;; i++) {
        char path[32];
        snprintf(path, sizeof path, "background%d-%ld", rank, i % 50);
        int fd = create_file(path);
        write_zeros(fd, 1);
        close(fd);
        if (i == 0)
            sem_post(first_write_done);
    }
    return NULL;
}

static void start_background_writer(void)
{
    static sem_t first_write_done;
    pthread_t thread;
    write_uneven_sizes();
    CHECK(!sem_init(&first_write_done, 0, 0));
    CHECK(!pthread_create(&thread, NULL, write_files_until_exit, &first_write_done));
    CHECK(!TEMP_FAILURE_RETRY(sem_wait(&first_write_done)));
}

static int write_during_finalize(MPI_Comm comm, int keyval, void *attribute, void *extra_state)
{
    (void)comm, (void)keyval, (void)attribute, (void)extra_state;
    write_zeros(create_file("during"), 300);
    return MPI_SUCCESS;
}

/* Writes during MPI_Finalize, after it, and in child processes. main has also written before MPI_Init. */
static void write_outside_mpi(void)
{
    int keyval;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, write_during_finalize, &keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
    if (rank == 1) {
        if (!fork()) {
            write_zeros(create_file("forked"), 500);
            _exit(0);
        }
        CHECK(wait(NULL) > 0);
        CHECK(!system("echo 12345 >spawned"));
    }
    MPI_Finalize();
    write_zeros(create_file("after"), 700);
    exit(0);
}

static void write_files_and_synchronize(void)
{
    write_uneven_sizes();
    MPI_Barrier(MPI_COMM_WORLD);
}

static void wait_until_killed(void)
{
    sleep(KILL_TIMEOUT_SECONDS);
    exit(4);
}

static void abort_last_rank(void)
{
    write_files_and_synchronize();
    if (rank == rank_count - 1)
        MPI_Abort(MPI_COMM_WORLD, 3);
    wait_until_killed();
}

static void kill_last_rank(void)
{
    write_files_and_synchronize();
    if (rank == rank_count - 1)
        raise(SIGKILL);
    wait_until_killed();
}

static void exit_without_finalize(void)
{
    write_files_and_synchronize();
    exit(4);
}

/* Prints an empty line when all ranks have written, so that the test can then kill a host. */
static void wait_for_host_failure(void)
{
    write_files_and_synchronize();
    if (!rank)
        CHECK(write(STDOUT_FILENO, "\n", 1) == 1);
    wait_until_killed();
}

static void write_posix_and_mpiio(void)
{
    write_uneven_sizes();
    CHECK(!MPI_File_open(MPI_COMM_WORLD, "mpiio", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    CHECK(!MPI_File_write_at(file, 50L * rank, data, 50, MPI_BYTE, &status));
    CHECK(!MPI_File_close(&file));
}

/* Fails if the profiler has left any message on MPI_COMM_WORLD. */
static void receive_with_wildcards(void)
{
    int sender, has_message;
    write_uneven_sizes();
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % rank_count, 7, &sender, 1, MPI_INT, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    CHECK(status.MPI_TAG == 7);
    CHECK(sender == (rank + rank_count - 1) % rank_count);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(!MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &has_message, &status));
    CHECK(!has_message);
}

/* Sleeps for half a second between a non-blocking write and its wait. */
static void sleep_before_wait(void)
{
    open_next_file();
    CHECK(!MPI_File_iwrite_at(file, 0, data, MIB, MPI_BYTE, &request));
    usleep(500000);
    CHECK(!MPI_Wait(&request, &status));
    CHECK(!MPI_File_close(&file));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"every_call", call_every_transfer},
        {"every_wait", call_every_wait},
        {"edge_cases", call_edge_cases},
        {"uneven", write_uneven_sizes},
        {"many_paths", look_up_many_paths},
        {"print_on_last_rank", print_line_on_last_rank},
        {"background_writer", start_background_writer},
        {"outside_mpi", write_outside_mpi},
        {"abort", abort_last_rank},
        {"kill_last_rank", kill_last_rank},
        {"no_finalize", exit_without_finalize},
        {"host_failure", wait_for_host_failure},
        {"posix_and_mpiio", write_posix_and_mpiio},
        {"wildcard_receive", receive_with_wildcards},
        {"sleep_before_wait", sleep_before_wait},
        {0},
    };
    int thread_level;
    if (!strcmp(argv[1], "outside_mpi"))
        write_zeros(create_file("before"), 100);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    run_case(cases, argv[1]);
    return MPI_Finalize();
}
