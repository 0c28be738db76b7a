/* usage: replay-mpi LOG DIRECTORY RANK_COUNT PROCESS_COUNT FLAGS
 * The program that darshan replay executes when it needs MPI. FLAGS contains m for --layer mpiio, f for
 * --full-speed and n for --dry-run. PROCESS_COUNT is the count that the launcher's environment specifies. */
#include "darshan-util/cli/messages.h"
#include "darshan-util/replay/mpiio-steps.h"
#include "darshan-util/replay/stages.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void enter_barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void reduce_max(double *values, int count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

static int run_replay(const struct replay_options *options, long expected_process_count)
{
    struct dlog_error error;
    struct replay_communicator communicator = {
        .enter_barrier = enter_barrier,
        .reduce_max = reduce_max,
        .begin_mpiio = replay_begin_mpiio,
        .execute_mpiio_step = replay_execute_mpiio_step,
        .end_mpiio = replay_end_mpiio,
        .free_mpiio = replay_free_mpiio,
    };
    MPI_Comm_rank(MPI_COMM_WORLD, &communicator.process_index);
    MPI_Comm_size(MPI_COMM_WORLD, &communicator.size);
    if (communicator.size < expected_process_count)
        return cli_report_error(
            "MPI_COMM_WORLD has size %d, but the launcher started %ld processes; use the launcher of "
            "the MPI library that darshan was built with",
            communicator.size, expected_process_count);
    switch (replay_job(options, &communicator, &error)) {
    case REPLAY_SUCCEEDED:
        return 0;
    case REPLAY_FAILED:
        return cli_report_error("%s", error.message);
    case REPLAY_ABORTED:
        /* Exiting without MPI_Finalize makes the launcher terminate the other processes. */
        cli_exit_with_error("%s", error.message);
    default:
        return CLI_EXIT_FAILURE;
    }
}

int main(int argc, char **argv)
{
    cli_set_subcommand_name("replay");
    if (argc != 6)
        return cli_report_usage_error("%s is an internal program: got %d arguments, expected 5", argv[0],
                                      argc - 1);
    const char *flags = argv[5];
    struct replay_options options = {
        .log_path = argv[1],
        .output_directory = argv[2],
        .rank_count = strtoll(argv[3], NULL, 10),
        .uses_mpiio = strchr(flags, 'm'),
        .is_full_speed = strchr(flags, 'f'),
        .is_dry_run = strchr(flags, 'n'),
        .summary_stream = stdout,
        .warning_handler = &cli_warning_handler,
    };
    MPI_Init(NULL, NULL);
    int status = run_replay(&options, strtol(argv[4], NULL, 10));
    if (fflush(stdout) != 0)
        status = cli_report_error("cannot write to standard output: %m");
    MPI_Finalize();
    return status;
}
