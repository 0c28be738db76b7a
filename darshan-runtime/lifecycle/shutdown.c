#include "darshan-runtime/lifecycle/shutdown.h"
#include "darshan-log/base/resource-usage.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/build/from-state-file.h"
#include "darshan-log/build/job-from-state-file.h"
#include "darshan-log/state-file/space.h"
#include "darshan-runtime/process/hardware.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/job-log.h"
#include "darshan-runtime/process/large-stack.h"
#include "darshan-runtime/process/module.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/process/thread.h"
#include "darshan-runtime/process/warning.h"
#include "darshan-runtime/store/state-file.h"
#include "darshan-runtime/store/trace-buffer.h"

static void store_thread_totals(struct drt_process *process, dlog_word *words)
{
    words[PROCESS_THREADS].i = process->thread_count;
    words[PROCESS_IGNORED_BYTES_READ].i = words[PROCESS_IGNORED_BYTES_WRITTEN].i = 0;
    for (const struct drt_thread *thread = process->threads; thread; thread = thread->next)
        for (int direction = DLOG_READ; direction <= DLOG_WRITE; direction++)
            words[PROCESS_IGNORED_BYTES_READ + direction].u += thread->ignored_bytes[direction];
}

struct dlog_state_file *drt_finalize_state_file(struct drt_process *process, enum dlog_ending reason,
                                                int status)
{
    drt_lock_process(process);
    struct dlog_state_file *state = drt_get_state_file(process);
    /* MPI_Abort calls exit, which must not overwrite the more specific termination reason. */
    if (state && drt_store_job_identity(process) && state->process[PROCESS_ENDING].i != DLOG_ABORTED) {
        dlog_read_resource_usage_since(state->process, drt_job.initial_resource_usage);
        drt_read_hardware_counters(state->process);
        store_thread_totals(process, state->process);
        state->latest_sample = drt_sample_clocks();
        state->end_ns =
            state->first_sample_ns + (state->latest_sample.monotonic_ns - state->first_sample.monotonic_ns);
        state->process[PROCESS_STATUS].i = status;
        state->process[PROCESS_ENDING].i = reason;
    }
    if (state)
        drt_map_spilled_trace(process);
    drt_unlock_process(process);
    return drt_job.mode == DRT_MODE_PENDING ? NULL : state;
}

struct process_log {
    struct dlog_builder builder;
    struct dlog_writer writer;
};

/* Writes the log of `process`. Returns 0 or an errno value. */
static int write_log(struct drt_process *process, struct process_log *log)
{
    struct dlog_state_file_view view = drt_get_state_file_view(process);
    struct dlog_job *job = &log->builder.job;
    dlog_state_file_describe_job(view, job);
    dlog_job_set_mounts(drt_get_mounts(process), job);
    dlog_job_add_evicted_count(job, view.header->evicted_count);
    dlog_job_set_termination(job, view.header);
    log->builder.packing_enabled = true;
    dlog_builder_add_state_file(&log->builder, view, 0);
    dlog_writer_open_private(&log->writer, drt_job.log_path);
    dlog_builder_write_log(&log->builder, &log->writer);
    dlog_builder_free(&log->builder);
    return dlog_writer_publish(&log->writer, DLOG_IF_EXISTS_ADD_NUMBER);
}

/* Writes a log of this process alone, and removes the state file if that succeeds. */
static void write_process_log(struct drt_process *process)
{
    struct process_log *log = dlog_allocate_pages(sizeof *log);
    int error = log ? write_log(process, log) : ENOMEM;
    if (log)
        munmap(log, sizeof *log);
    if (error) {
        drt_print_warning("cannot write %s: %s; run `darshan recover` to build the log from the state file",
                          drt_job.log_path, dlog_get_error_text(error));
        drt_save_state_file(process);
    } else {
        drt_release_state_file(process, true);
    }
}

/* Saves a state file that is wholly or partly in private memory. A summary has less detail than a copy, so it
 * is the last resort. */
static bool save_from_memory(struct drt_process *process)
{
    char directory[PATH_MAX];
    struct dlog_state_file_view view = drt_get_state_file_view(process);
    struct dlog_space_user user = {NULL, directory, view.header, drt_is_tracing_transfers};
    drt_lock_process(process);
    bool has_directory = drt_get_state_directory(process, directory);
    int directory_error = errno;
    drt_unlock_process(process);
    if (has_directory && dlog_save_as_copy(&user, view)) {
        drt_release_state_file(process, false); /* The copy has replaced the file. */
        return true;
    }
    if ((drt_job.is_supervised && drt_save_in_log_directory(view)) ||
        (has_directory && dlog_save_as_summary(&user, view))) {
        drt_release_state_file(process, true);
        return true;
    }
    int error = has_directory ? errno : directory_error;
    /* After chroot, a complete file still exists although its path does not. */
    if (!view.header->uses_files || (process->storage->lock_mapping && process->storage->is_file_backed))
        return false;
    drt_lock_process(process);
    bool is_recorded = drt_record_loss_in_log(process);
    drt_unlock_process(process);
    if (!is_recorded)
        drt_print_warning("cannot save the counters of PID %d in %s: %s", (int)process->pid, directory,
                          dlog_get_error_text(error));
    return false;
}

void drt_save_state_file(struct drt_process *process)
{
    if (process->state_file->collected)
        return;
    if (drt_is_state_file_on_disk(process)) {
        drt_lock_process(process);
        drt_trim_state_file(process);
        drt_unlock_process(process);
    } else if (!atomic_exchange(&process->storage->is_saved, true) && !save_from_memory(process)) {
        process->storage->is_saved = false;
    }
}

void drt_reset_process_state(const struct dlog_state_file *previous)
{
    dlog_read_resource_usage(drt_job.initial_resource_usage);
    drt_start_hardware_counters();
    drt_job.start_ns = previous ? previous->end_ns : dlog_read_clock_ns(CLOCK_REALTIME);
    if (drt_job.mode == DRT_MODE_STANDALONE) {
        drt_job.identity.job_token = 0;
        drt_job.identity.origin_ns = drt_job.start_ns;
    }
    drt_detach_process();
}

/* Under `darshan run`, every process that exits is saved, because its kernel I/O counters reveal I/O that
 * bypassed the wrappers. Otherwise a process that used no file leaves neither a state file nor a log, unless
 * that must record the end of counting at a seccomp filter. */
static bool should_save_process(const struct drt_process *process, enum dlog_ending reason)
{
    if (reason == DLOG_SANDBOXED || (drt_job.is_supervised && reason != DLOG_EXECUTED))
        return true;
    return process && process->state_file && (process->state_file->uses_files || drt_job.is_supervised);
}

struct termination {
    enum dlog_ending reason;
    int status;
};

static NOINLINE void finalize_process(void *context)
{
    const struct termination *termination = context;
    enum dlog_ending reason = termination->reason;
    drt_flush_modules(false);
    struct drt_process *process = drt_current.process;
    if (!should_save_process(process, reason) || !(process = drt_get_process()))
        return;
    const struct dlog_state_file *state = drt_finalize_state_file(process, reason, termination->status);
    if (!state)
        return;
    bool is_standalone = drt_job.mode != DRT_MODE_JOB_MANAGED;
    /* The flag is set first, so that a concurrent exit by another thread or by a signal handler does not
     * write a second log. */
    if (!is_standalone)
        drt_save_state_file(process);
    else if (!atomic_flag_test_and_set(&process->log_started))
        write_process_log(process);
    if (dlog_has_abandoned_io_worker())
        drt_release_state_file(process, false);
    /* A state that has been handed over must not be counted again if the exec fails. */
    if (reason == DLOG_EXECUTED &&
        (is_standalone || process->storage->is_saved || dlog_has_abandoned_io_worker()))
        drt_reset_process_state(state);
}

void drt_handle_termination(enum dlog_ending reason, int status)
{
    int saved_errno = errno;
    if (drt_init_runtime() && drt_job.mode != DRT_MODE_PENDING &&
        !(drt_tls.vfork_parent && drt_detect_vfork_child()) &&
        (!drt_current.process || drt_current.process->pid == getpid()))
        drt_call_on_large_stack(finalize_process, &(struct termination){reason, status});
    errno = saved_errno;
}

void drt_cancel_termination(void)
{
    struct drt_process *process = drt_current.process;
    if (process && process->state_file && process->pid == getpid()) {
        process->state_file->process[PROCESS_ENDING].i = DLOG_VANISHED;
        process->state_file->end_ns = 0;
    }
}
