/* Times a profiler's work in MPI_Init and MPI_Finalize. It excludes the MPI library's own work, whose
 * variance is larger than any profiler's time. Rank 0 writes the two times, in seconds, to the file "times".
 *
 * This file, including main, is built as a shared library, so that time_real_init is interposed between the
 * profiler and MPI. A profiler finalizes either before PMPI_Finalize or in the delete callback of an
 * attribute of MPI_COMM_SELF. Those callbacks run in reverse order of creation, so the callback of the
 * attribute that time_real_init sets runs after the profiler's work in both cases. */
#include "darshan-test/bench/jobs/clock-and-check.h"
#include "darshan-test/programs/intercept-mpi.h"

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

static double cpu_seconds_before_init, init_end_time, init_seconds, finalize_start_time;
static int rank;
static __typeof__(PMPI_Init) *real_init;

/* Returns the time from the earliest `start` of any rank to the latest call of this function. It is also a
 * barrier, in which the waiting ranks yield the CPU. */
static double reduce_time_span(double start)
{
    double local_bounds[] = {-start, get_monotonic_seconds()}, global_bounds[2];
    PMPI_Allreduce(local_bounds, global_bounds, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return global_bounds[0] + global_bounds[1];
}

static int write_times(MPI_Comm comm, int key, void *value, void *extra_state)
{
    (void)comm, (void)key, (void)value, (void)extra_state;
    double finalize_seconds = reduce_time_span(finalize_start_time);
    if (rank == 0) {
        FILE *file = fopen("times", "w");
        check_or_exit(file && fprintf(file, "%.9f %.9f\n", init_seconds, finalize_seconds) > 0 &&
                      !fclose(file));
    }
    return MPI_SUCCESS;
}

static int time_real_init(int *argc, char ***argv)
{
    cpu_seconds_before_init += get_clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    int key, result = real_init(argc, argv);
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, write_times, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    reduce_time_span(0);
    init_end_time = get_monotonic_seconds();
    return result;
}

__attribute__((constructor)) static void intercept_init(void)
{
    real_init = intercept_mpi_function("PMPI_Init", time_real_init);
    intercept_mpi_function("MPI_Init", time_real_init);
}

static void write_rank_number(const char *name)
{
    int fd = open(name, O_CREAT | O_WRONLY, 0600);
    check_or_exit(pwrite(fd, &rank, sizeof rank, rank * (long)sizeof rank) > 0 && !close(fd));
}

int main(int argc, char **argv)
{
    char rank_file[32];
    cpu_seconds_before_init = -get_clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    MPI_Init(&argc, &argv);
    init_seconds = reduce_time_span(init_end_time) + cpu_seconds_before_init;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(rank_file, sizeof rank_file, "rank-%d", rank);
    write_rank_number("shared");
    write_rank_number(rank_file);
    reduce_time_span(0);
    finalize_start_time = get_monotonic_seconds();
    return MPI_Finalize();
}
