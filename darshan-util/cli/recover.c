/* darshan recover: writes the logs of jobs that were killed or crashed. */
#include "darshan-log/config/settings.h"
#include "darshan-util/cli/messages.h"
#include "darshan-util/collect/recovery.h"
#include "darshan-util/support/escape.h"

#include <stdlib.h>
#include <string.h>

static const char *output_directory;

/* `context` holds the previous path, because consecutive groups of state files can go into the same log. */
static void print_log_path(const char *path, void *context)
{
    char *previous_path = context;
    if (strcmp(previous_path, path) != 0) {
        dlog_write_escaped(path, stdout);
        putchar('\n');
    }
    snprintf(previous_path, PATH_MAX, "%s", path);
}

static int run_recover(int operand_count, char **operands)
{
    struct dlog_settings *settings = cli_check_allocation(calloc(1, sizeof *settings), "the settings");
    char previous_path[PATH_MAX] = "";
    dlog_settings_read(settings);
    if (settings->error_count)
        cli_report_warning("%s", settings->first_error);
    struct collect_options options = {
        .output_directory = output_directory,
        .no_reduction = settings->no_reduction,
        .on_log_written = print_log_path,
        .context = previous_path,
        .error_handler = &cli_error_handler,
    };
    const char *root = operand_count ? operands[0] : settings->state_file_root;
    bool ok = collect_recover_jobs(&options, root, settings->state_file_retention_days);
    free(settings);
    return ok ? 0 : CLI_EXIT_FAILURE;
}

const struct cli_command recover_command = {
    .name = "recover",
    .operands = "[DIR]",
    .summary = "write the logs of jobs that crashed, were killed or reached their time limit",
    .description =
        "Each profiled process keeps its counters in a memory-mapped state file (*.ledger) on its own node, "
        "under DIR (default: DARSHAN_MMAP_LOGPATH, or /tmp). This command converts the state files of "
        "terminated jobs into logs, and prints the log paths. Run it on every node of the job; all nodes add "
        "to the same log. It also adds the I/O that occurred after MPI_Finalize to a job's log.\n\n"
        "The command is idempotent, and skips running jobs. Run as root, for example from a Slurm or PBS "
        "epilog, it recovers the jobs of all users, each with that user's credentials.",
    .options =
        (const struct cli_option[]){
            {"into", "DIR", "write the logs into DIR instead of each job's log directory",
             .text = &output_directory},
            {0},
        },
    .max_operands = 1,
    .run = run_recover,
};
