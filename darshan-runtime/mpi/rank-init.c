#include "darshan-runtime/mpi/rank-init.h"
#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/state-file/directory.h"
#include "darshan-runtime/interpose/mpi-abi.h"
#include "darshan-runtime/lifecycle/init.h"
#include "darshan-runtime/mpi/clock-sync.h"
#include "darshan-runtime/mpi/communicator.h"
#include "darshan-runtime/mpi/launch-token.h"
#include "darshan-runtime/mpi/presence.h"
#include "darshan-runtime/mpi/rank-shutdown.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/job-log.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/store/state-file.h"

#include <string.h>

/* Rank 0 determines these values and broadcasts them. If the presence check has failed, each rank
 * determines its own. */
struct job_config {
    bool is_profiled, is_traced;
    uint64_t job_token, world_token;
    int64_t jobid;
    char log_path[PATH_MAX];
};

static void determine_job_config(struct job_config *config)
{
    bool may_warn = drt_job.identity.rank == 0;
    drt_compute_local_start_time();
    config->is_profiled =
        !drt_is_program_excluded() && (drt_job.is_supervised || drt_choose_log_path(may_warn));
    config->is_traced = drt_settings.trace_regions;
    config->job_token = drt_job.identity.job_token;
    config->jobid = drt_job.identity.jobid;
    memcpy(config->log_path, drt_job.log_path, sizeof config->log_path);
}

/* Disables recording, and discards the counters from before MPI_Init. */
static void stop_recording(void)
{
    struct drt_process *process = drt_current.process;
    drt_job.recording_disabled = true;
    drt_detach_process();
    if (process)
        drt_release_state_file(process, true);
}

/* A state file that was created before MPI_Init is named after another job token than the one by which the
 * node's other ranks look for it. */
static void update_state_file_name(struct drt_process *process)
{
    char directory[PATH_MAX], path[PATH_MAX], *old_path = process->storage->path;
    dlog_get_parent_directory(directory, old_path);
    if (process->storage->lock_mapping && dlog_state_file_format_path(path, directory, process->state_file) &&
        strcmp(path, old_path) != 0 &&
        dlog_syscall(SYS_renameat2, AT_FDCWD, old_path, AT_FDCWD, path, 0) == 0)
        memcpy(old_path, path, sizeof path);
}

/* Returns whether the job is profiled. */
static bool apply_job_config(const struct job_config *config)
{
    if (!config->is_profiled || dlog_excludes_rank(&drt_settings, (int)drt_job.identity.rank))
        stop_recording();
    if (!config->is_profiled) {
        drt_job.mode = drt_job.is_supervised ? DRT_MODE_JOB_MANAGED : DRT_MODE_PENDING;
        return false;
    }
    struct drt_process *process = drt_get_process();
    if (process)
        drt_lock_process(process);
    drt_job.mode = DRT_MODE_JOB_MANAGED;
    drt_job.identity.world_token = config->world_token;
    drt_job.identity.fork_parent = 0;
    if (!drt_job.is_supervised) {
        drt_job.identity.job_token = config->job_token;
        drt_job.identity.jobid = config->jobid;
        memcpy(drt_job.log_path, config->log_path, sizeof drt_job.log_path);
    }
    drt_set_rank_variable();
    /* The state file is created even if the rank has done no I/O yet, because its lock shows
     * `darshan recover` and the node's other ranks that this rank is still running. */
    if (process && drt_get_state_file(process) && drt_store_job_identity(process)) {
        process->state_file->is_mpi_rank = true;
        drt_persist_state_file(process);
        update_state_file_name(process);
    }
    if (process)
        drt_unlock_process(process);
    return true;
}

static bool init_collectively(struct drt_tree *tree)
{
    struct job_config config = {.world_token = dlog_generate_random_id()};
    if (!tree->rank)
        determine_job_config(&config);
    drt_tree_broadcast_value(tree, &config, sizeof config);
    if (config.is_profiled && config.is_traced)
        drt_job.clock_offsets[0] = drt_measure_clock_offset(tree, (struct dlog_clock_offset){0});
    return apply_job_config(&config);
}

/* Each rank chooses a log path of its own, but all the names contain the same token. A world token is never
 * 0, because 0 means that a process has not called MPI_Init. */
static bool init_independently(uint64_t launch_token)
{
    struct job_config config = {.world_token = launch_token            ? launch_token
                                               : drt_job.is_supervised ? 1
                                                                       : dlog_generate_random_id()};
    if (!drt_job.is_supervised)
        drt_job.identity.job_token = config.world_token;
    determine_job_config(&config);
    return apply_job_config(&config);
}

void drt_init_rank(void)
{
    struct drt_tree *tree = &drt_world_tree;
    int64_t start_ns = dlog_read_clock_ns(CLOCK_MONOTONIC);
    drt_detach_from_parent_rank();
    drt_init_world_tree();
    drt_job.identity.rank = tree->rank;
    drt_job.identity.nprocs = tree->size;
    bool is_collective =
        drt_finish_presence_check(tree) && drt_is_vote_unanimous(tree, drt_create_communicator());
    if (!is_collective)
        drt_free_communicator();
    if (is_collective ? init_collectively(tree)
                      : init_independently(drt_compute_launch_token(tree->size, !drt_mpi_is_open_mpi()))) {
        drt_enable_rank_shutdown();
        drt_register_finalize_callback(start_ns);
    } else {
        drt_free_communicator();
    }
}

void drt_init_rank_without_mpi(void)
{
    if (drt_job.mode == DRT_MODE_JOB_MANAGED) /* The process belongs to a job already. */
        return;
    uint64_t launch_token =
        drt_job.identity.nprocs > 1 ? drt_compute_launch_token((int)drt_job.identity.nprocs, false) : 0;
    if (!launch_token)
        drt_enter_standalone_mode();
    else if (init_independently(launch_token))
        drt_enable_rank_shutdown();
}
