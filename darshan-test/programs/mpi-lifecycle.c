/* usage: mpi-lifecycle CASE
 *
 * MPI jobs that initialize or finalize in unusual ways. In every case, rank R writes 100 * (R + 1) bytes to
 * the file "shared", and 10 bytes to "ownR". */
#include "common.h"

#include <mpi.h>

static int rank, rank_count;
static char **arguments;

static void initialize_and_write(void)
{
    char name[32];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    int fd = create_file("shared");
    CHECK(lseek(fd, (off_t)KIB * rank, SEEK_SET) >= 0);
    write_zeros(fd, 100 * (rank + 1UL));
    snprintf(name, sizeof name, "own%d", rank);
    write_zeros(create_file(name), 10);
}

/* Also checks that the profiler has left no message on MPI_COMM_WORLD. */
static void run_plain(void)
{
    int has_message, rank_sum;
    initialize_and_write();
    MPI_Allreduce(&rank, &rank_sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(rank_sum == rank_count * (rank_count - 1) / 2);
    CHECK(!MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &has_message, MPI_STATUS_IGNORE));
    CHECK(!has_message);
    CHECK(!MPI_Finalize());
}

static void fail_after_finalize(void)
{
    run_plain();
    exit(3);
}

/* The last rank calls MPI_Finalize only when another rank has written a part or a log. */
static void finalize_late(void)
{
    initialize_and_write();
    while (rank == rank_count - 1 && system("ls -A logs | grep -q .") != 0)
        usleep(100000);
    CHECK(!MPI_Finalize());
}

static void skip_finalize_on_last_rank(void)
{
    initialize_and_write();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank < rank_count - 1)
        CHECK(!MPI_Finalize());
}

/* The last rank aborts when another rank has written a part. */
static void abort_late(void)
{
    initialize_and_write();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank < rank_count - 1)
        MPI_Finalize();
    while (system("ls logs/.*_parts/*.part >/dev/null 2>&1") != 0)
        usleep(10000);
    MPI_Abort(MPI_COMM_WORLD, 3);
}

static void spawn_second_world(void)
{
    MPI_Comm other_world;
    initialize_and_write();
    MPI_Comm_get_parent(&other_world);
    if (other_world == MPI_COMM_NULL)
        MPI_Comm_spawn(arguments[0], arguments + 1, 3, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other_world,
                       MPI_ERRCODES_IGNORE);
    MPI_Comm_disconnect(&other_world);
    CHECK(!MPI_Finalize());
}

/* Prints the cancellation flag of a status that a file operation has filled in. */
static void print_file_status(void)
{
    MPI_File file;
    MPI_Status status = {0};
    int is_canceled;
    initialize_and_write();
    CHECK(!MPI_File_open(MPI_COMM_SELF, "shared", MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    CHECK(!MPI_File_read(file, &is_canceled, 1, MPI_INT, &status));
    MPI_Test_cancelled(&status, &is_canceled);
    printf("canceled: %d\n", is_canceled);
    CHECK(!MPI_File_close(&file));
    CHECK(!MPI_Finalize());
}

/* Another thread may be reading the environment array, so MPI_Init must not free or change it. */
static void check_environment_array(void)
{
    CHECK(!setenv("LAST_VARIABLE", "1", 1));
    char **entries = environ, **end = environ;
    while (*end)
        end++;
    size_t size = (end + 1 - entries) * sizeof *end;
    void *copy = malloc(size);
    CHECK(copy != NULL);
    memcpy(copy, entries, size);
    initialize_and_write();
    CHECK(!memcmp(copy, entries, size));
    free(copy);
    CHECK(!MPI_Finalize());
}

#if MPI_VERSION >= 4
static void run_inside_session(void)
{
    MPI_Session session;
    CHECK(!MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session));
    run_plain();
    CHECK(!MPI_Session_finalize(&session));
}
#endif

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"plain", run_plain},
        CASE(fail_after_finalize),
        CASE(finalize_late),
        CASE(skip_finalize_on_last_rank),
        CASE(abort_late),
        CASE(spawn_second_world),
        CASE(print_file_status),
        CASE(check_environment_array),
#if MPI_VERSION >= 4
        {"inside_session", run_inside_session},
#endif
        {0},
    };
    CHECK(argc == 2);
    arguments = argv;
    run_case(cases, argv[1]);
}
