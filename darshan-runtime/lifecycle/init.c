#include "darshan-runtime/lifecycle/init.h"
#include "darshan-log/base/debug-tools.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/libc/threads.h"
#include "darshan-runtime/lifecycle/shutdown.h"
#include "darshan-runtime/process/hardware.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/job-log.h"
#include "darshan-runtime/process/module.h"
#include "darshan-runtime/process/sandbox.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/store/descriptors.h"
#include "darshan-runtime/store/state-file.h"

#include <stdio.h>
#include <stdlib.h>

static void persist_state_file(void *process)
{
    drt_persist_state_file(process);
}

void drt_enter_standalone_mode(void)
{
    struct drt_process *process = drt_current.process;
    if (drt_job.mode != DRT_MODE_PENDING || drt_job.recording_disabled)
        return;
    drt_compute_local_start_time();
    drt_job.mode = DRT_MODE_STANDALONE;
    if (process && process->state_file && process->state_file->uses_files)
        drt_call_locked(process, persist_state_file, process);
}

static void handle_fork_in_child(void)
{
    struct drt_process *parent = drt_current.process;
    drt_cancel_interrupted_init();
    if (!drt_is_enabled() || drt_has_stopped)
        return;
    /* If a signal handler has forked, the interrupted call can take this lock, whose holder no longer exists.
     */
    if (parent)
        parent->lock = 0;
    drt_reset_slow_paths();
    drt_job.fork_time_ns = dlog_read_clock_ns(CLOCK_REALTIME);
    drt_tls.vfork_parent = 0;
    drt_tls.saved_thread = NULL;
    drt_detach_process();
    drt_start_hardware_counters();
}

static void handle_exit(int status, void *unused)
{
    (void)unused;
    drt_flush_modules(true);
    drt_handle_termination(DLOG_EXITED, status & 0xFF);
    drt_job.has_exited = true;
}

static void exclude_static_data_from_race_detection(void)
{
#ifdef DRT_STATIC
    /* share/make-archive gives the archive's data sections these names. */
    extern char __start_drt_data[] __attribute__((weak)), __stop_drt_data[] __attribute__((weak)),
        __start_drt_bss[] __attribute__((weak)), __stop_drt_bss[] __attribute__((weak));
    dlog_exclude_from_race_detection(__start_drt_data, __stop_drt_data - __start_drt_data);
    dlog_exclude_from_race_detection(__start_drt_bss, __stop_drt_bss - __start_drt_bss);
#else
    extern char _DYNAMIC[] HIDDEN, _end[] HIDDEN; /* The linker places .data and .bss between them. */
    dlog_exclude_from_race_detection(_DYNAMIC, _end - _DYNAMIC);
#endif
}

/* The stdio wrappers read these objects. Helgrind and DRD suppress libc's own accesses to them, because they
 * do not recognize its internal locks. */
static void exclude_libc_data_from_race_detection(void)
{
    dlog_exclude_from_race_detection(stdin, sizeof(FILE));
    dlog_exclude_from_race_detection(stdout, sizeof(FILE));
    dlog_exclude_from_race_detection(stderr, sizeof(FILE));
    dlog_exclude_from_race_detection(drt_pthread.is_single_threaded, 1);
}

__attribute__((constructor)) void drt_init_library(void)
{
    int saved_errno = errno;
    /* Under an unknown seccomp filter, the runtime is neither enabled nor disabled until MPI_Init. */
    bool is_enabled = drt_init_runtime();
    if (!drt_is_disabled() && !drt_has_stopped) {
        drt_register_thread_destructor();
        pthread_atfork(NULL, drt_mark_positions_shared, handle_fork_in_child);
    }
    if ((drt_is_under_valgrind = dlog_is_under_valgrind()))
        exclude_libc_data_from_race_detection();
    exclude_static_data_from_race_detection();
    if (is_enabled) {
        drt_start_hardware_counters();
        if (drt_settings.non_mpi)
            drt_enter_standalone_mode();
    }
    errno = saved_errno;
}

/* Destructors of other libraries, such as libgfortran's, can still write files after this one has run. An
 * exit handler that is registered from a destructor runs after all of them. */
__attribute__((destructor)) static void register_exit_handler(void)
{
    if (drt_is_enabled() && drt_job.mode != DRT_MODE_PENDING && on_exit(handle_exit, NULL) != 0)
        handle_exit(0, NULL);
}
