#include "darshan-runtime/mpi/rank-shutdown.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/config/environment.h"
#include "darshan-runtime/interpose/mpi-abi.h"
#include "darshan-runtime/lifecycle/shutdown.h"
#include "darshan-runtime/mpi/clock-sync.h"
#include "darshan-runtime/mpi/communicator.h"
#include "darshan-runtime/mpi/parts/election.h"
#include "darshan-runtime/mpi/parts/log-warning.h"
#include "darshan-runtime/mpi/parts/node-part.h"
#include "darshan-runtime/mpi/presence-pmi.h"
#include "darshan-runtime/mpi/reduce/reduce.h"
#include "darshan-runtime/mpi/rendezvous.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/large-stack.h"
#include "darshan-runtime/process/module.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/process/thread.h"
#include "darshan-runtime/process/warning.h"
#include "darshan-runtime/store/state-file.h"

#include <string.h>

typedef int attribute_copy_function(mpi_handle, int, void *, void *, void *, int *);
typedef int attribute_delete_function(mpi_handle, int, void *, void *);

DECLARE_LAZY_REAL(int, PMPI_Comm_create_keyval,
                  (attribute_copy_function *, attribute_delete_function *, int *, void *));
DECLARE_LAZY_REAL(int, PMPI_Comm_free_keyval, (int *));
DECLARE_LAZY_REAL(int, PMPI_Comm_set_attr, (mpi_handle, int, void *));

/* Static for the same reason as drt_world_tree: the reduction must start even if every allocation fails. */
static struct drt_reduction reduction;
static pid_t rank_pid; /* 0 before MPI_Init and after the shutdown */
static bool has_callback, has_shutdown_begun;
static struct drt_process *finalized_process; /* null if the rank has no state file */
static enum drt_part_result part_result;
static char parts_directory[PATH_MAX];

static void print_timing(const char *step, const char *suffix, int64_t duration_ns)
{
    dlog_print_to_stderr("darshan:%s%s\t%d\t%d.%06d\n", step, suffix, drt_world_tree.size,
                         (int)(duration_ns / DLOG_NS_PER_SECOND),
                         (int)(duration_ns % DLOG_NS_PER_SECOND / 1000));
}

/* The output has the format of upstream Darshan's DARSHAN_INTERNAL_TIMING. */
static void print_timings(int64_t shutdown_ns)
{
    dlog_print_to_stderr("#darshan:<op>\t<nprocs>\t<time>\n");
    print_timing("init", "", reduction.init_ns);
    print_timing("log_open", "", reduction.open_ns);
    print_timing("job_write", "", reduction.job_write_ns);
    print_timing("hash_write", "", reduction.region_write_ns[DLOG_NAMES]);
    print_timing("header_write", "", reduction.publish_ns);
    for (int region = DLOG_POSIX; region < DLOG_SLOTS; region++)
        if (reduction.region_write_ns[region])
            print_timing(dlog_modules[region].name, "_shutdown", reduction.region_write_ns[region]);
    print_timing("core_shutdown", "", shutdown_ns);
}

static void write_log_collectively(struct drt_process *process)
{
    struct drt_tree *tree = &drt_world_tree;
    int64_t start_ns = dlog_read_clock_ns(CLOCK_MONOTONIC);
    if (drt_job.clock_offsets[0].at_ns)
        process->state_file->trace.clocks[1] = drt_job.clock_offsets[1] =
            drt_measure_clock_offset(tree, drt_job.clock_offsets[0]);
    reduction.disable_shared_records = drt_settings.no_reduction;
    reduction.spool_directory = drt_settings.state_file_root;
    reduction.log_path = drt_job.log_path;
    reduction.state_file = drt_get_state_file_view(process);
    if (!tree->rank)
        dlog_job_set_mounts(drt_get_mounts(process), &reduction.builder.job);
    int error = drt_reduce_to_log(tree, &reduction);
    if (error)
        drt_save_state_file(process);
    else
        drt_release_state_file(process, true);
    if (tree->rank)
        return;
    if (drt_settings.timing)
        print_timings(dlog_read_clock_ns(CLOCK_MONOTONIC) - start_ns);
    if (error)
        drt_warn_of_unwritten_log(0, drt_job.log_path, error);
    else if (!drt_job.is_supervised && strcmp(reduction.writer.output.path, drt_job.log_path) != 0)
        drt_print_warning("%s already exists; the log was written to %s", drt_job.log_path,
                          reduction.writer.output.path);
}

static void finalize_rank_state(void)
{
    has_shutdown_begun = true;
    drt_flush_modules(true);
    struct drt_process *process = drt_get_process();
    const struct dlog_state_file *state_file =
        process ? drt_finalize_state_file(process, DLOG_FINALIZED, 0) : NULL;
    drt_reset_process_state(state_file);
    if (process)
        drt_wait_for_counting(process);
    drt_tls.recording_suspended = true;
    finalized_process = state_file ? process : NULL;
}

/* `darshan run` merges the parts of its job itself, together with the job's other state files. */
static void merge_parts(bool expects_more_parts)
{
    bool keeps_parts = !drt_job.is_supervised &&
                       drt_write_log_if_elected(finalized_process, parts_directory, expects_more_parts);
    drt_release_state_file(finalized_process, !keeps_parts);
}

/* The last part is merged at once. After MPI_Finalize, another rank's exit status can make the launcher kill
 * this rank. */
static void write_part(void)
{
    if (finalized_process)
        part_result = drt_write_node_part(finalized_process, parts_directory);
    if (part_result == DRT_LAST_PART_WRITTEN)
        merge_parts(true);
}

static void begin_shutdown(void *unused)
{
    (void)unused;
    finalize_rank_state();
    if (drt_has_communicator() && drt_agree_to_reduce(&drt_world_tree, finalized_process != NULL))
        write_log_collectively(finalized_process);
    else
        write_part();
    drt_free_communicator();
    if (part_result == DRT_PART_WRITTEN)
        drt_pmi_start_observing(false);
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, newest first, while MPI is still usable. HDF5
 * and other libraries close their files in such delete callbacks. This callback's attribute is the oldest, so
 * it runs last and the log includes that I/O. */
static int shut_down_rank(mpi_handle comm, int keyval, void *attribute, void *extra_state)
{
    (void)comm, (void)keyval, (void)attribute, (void)extra_state;
    if (getpid() == rank_pid)
        drt_call_on_large_stack_interruptible(begin_shutdown, NULL);
    return MPI_SUCCESS;
}

/* If MPI_Finalize has synchronized all ranks, every node has written its part. */
static bool has_finalize_synchronized(void)
{
    return drt_pmi_stop_observing() || (drt_mpi_is_open_mpi() && !dlog_getenv("OMPI_MCA_async_mpi_finalize"));
}

static void finish_shutdown(void *unused)
{
    (void)unused;
    bool expects_more_parts = !has_shutdown_begun || !has_finalize_synchronized();
    if (!has_shutdown_begun) {
        finalize_rank_state();
        write_part();
    }
    if (part_result == DRT_PART_WRITTEN)
        merge_parts(expects_more_parts);
    else if (finalized_process)
        drt_release_state_file(finalized_process, false);
}

void drt_finish_rank_shutdown(void)
{
    if (rank_pid && getpid() == rank_pid) {
        rank_pid = 0;
        drt_call_on_large_stack_interruptible(finish_shutdown, NULL);
        drt_tls.recording_suspended = false;
    }
}

void drt_enable_rank_shutdown(void)
{
    rank_pid = getpid();
    has_shutdown_begun = false;
    part_result = DRT_NO_PART_WRITTEN;
}

/* Equivalent to MPI_COMM_NULL_COPY_FN, whose value differs between the MPI interfaces. */
static int skip_attribute_copy(mpi_handle comm, int keyval, void *extra_state, void *attribute, void *copy,
                               int *is_copied)
{
    (void)comm, (void)keyval, (void)extra_state, (void)attribute, (void)copy;
    *is_copied = 0;
    return MPI_SUCCESS;
}

void drt_register_finalize_callback(int64_t init_start_ns)
{
    int keyval;
    has_callback = true;
    if (REAL(PMPI_Comm_create_keyval)(skip_attribute_copy, shut_down_rank, &keyval, NULL) == MPI_SUCCESS) {
        REAL(PMPI_Comm_set_attr)(drt_mpi.comm_self, keyval, NULL);
        REAL(PMPI_Comm_free_keyval)(&keyval);
    }
    reduction.init_ns = dlog_read_clock_ns(CLOCK_MONOTONIC) - init_start_ns;
}

bool drt_has_finalize_callback(void)
{
    return has_callback;
}
