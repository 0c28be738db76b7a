/* darshan replay. Replays in this process, or executes replay-mpi if the replay needs MPI. */
#include "darshan-log/config/identity.h"
#include "darshan-util/cli/command.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/replay/stages.h"
#include "darshan-util/support/installed-file.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define RANK_COUNT_UNSET INT64_MIN

static struct replay_options options = {.rank_count = RANK_COUNT_UNSET,
                                        .warning_handler = &cli_warning_handler};
static int layer_choice; /* index of the --layer choice; 0 is posix */

/* Returns only on failure. */
static int exec_replay_mpi(int64_t process_count)
{
    char program[PATH_MAX], rank_count_text[24], process_count_text[24], flags[4];
    if (!dlog_find_installed_file(program, "libexec/darshan/replay-mpi", LIBEXECDIR "/darshan/replay-mpi"))
        return cli_report_error("%s requires MPI, but this installation was built without it",
                                options.uses_mpiio ? "--layer mpiio" : "a replay in more than one process");
    sprintf(rank_count_text, "%" PRId64, options.rank_count);
    sprintf(process_count_text, "%" PRId64, process_count);
    sprintf(flags, "%s%s%s", options.uses_mpiio ? "m" : "", options.is_full_speed ? "f" : "",
            options.is_dry_run ? "n" : "");
    execl(program, program, options.log_path, options.output_directory, rank_count_text, process_count_text,
          flags, NULL);
    return cli_report_error("cannot run %s: %m", program);
}

static int run_replay(int operand_count, char **operands)
{
    struct dlog_job_identity identity;
    struct dlog_error error;
    (void)operand_count;
    options.log_path = operands[0];
    options.uses_mpiio = layer_choice != 0;
    options.summary_stream = stdout;
    if (!options.output_directory || !*options.output_directory)
        return cli_report_usage_error("missing --into DIR, the output directory");
    if (options.rank_count == RANK_COUNT_UNSET)
        options.rank_count = 0;
    else if (options.rank_count < 1 || options.rank_count > DLOG_MAX_RANKS)
        return cli_report_usage_error("--ranks is %" PRId64 ", expected 1 to %d", options.rank_count,
                                      DLOG_MAX_RANKS);
    dlog_find_rank(&identity);
    if (identity.nprocs > 1 && !strcmp(options.log_path, "-"))
        return cli_report_usage_error(
            "LOG is standard input, which %d processes cannot share; pass a file name", (int)identity.nprocs);
    if (options.uses_mpiio || identity.nprocs > 1)
        return exec_replay_mpi(identity.nprocs);
    if (replay_job(&options, &(struct replay_communicator){.size = 1}, &error) != REPLAY_SUCCEEDED)
        return cli_report_error("%s", error.message);
    return 0;
}

const struct cli_command replay_command = {
    .name = "replay",
    .operands = "LOG --into DIR",
    .summary = "replay a traced job's I/O with synthetic data, and compare the bandwidth",
    .description =
        "LOG must contain a trace, from darshan run --trace or from DXT. The command prints the required "
        "space, creates a new directory DIR/replay-N with the job's input files, and replays the calls. It "
        "accesses no file outside that directory, whatever the names in the log are. A single process "
        "replays all ranks in time order; under mpirun, the ranks are distributed over the processes.\n\n"
        " darshan replay job.darshan --into /scratch/test\n"
        " mpirun -np 64 darshan replay job.darshan --into /scratch/test --layer mpiio --ranks 64",
    .options =
        (const struct cli_option[]){
            {"into", "DIR", "output directory; created if it does not exist",
             .text = &options.output_directory},
            {"layer", "posix|mpiio|mpi-io", "I/O layer to replay (default: posix)", .choice = &layer_choice},
            {"ranks", "N", "extrapolate a pattern trace to N ranks", .number = &options.rank_count},
            {"full-speed", NULL, "omit the idle time between calls", &options.is_full_speed},
            {"dry-run", NULL, "print the required space, and create no files", &options.is_dry_run,
             .short_name = 'n'},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .run = run_replay,
};
