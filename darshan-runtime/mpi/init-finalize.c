/* Wrappers for MPI_Init, MPI_Init_thread, MPI_Finalize and MPI_Abort. Recording is suspended inside the first
 * three, so that the files that MPI opens for itself do not appear in the log.
 *
 * A profiling tool's MPI_Init calls PMPI_Init, so the wrappers can be nested. The innermost one initializes
 * the rank, before the tool can send messages, attach attributes or keep some ranks for itself. */
#include "darshan-runtime/interpose/mpi-abi.h"
#include "darshan-runtime/lifecycle/shutdown.h"
#include "darshan-runtime/mpi/presence.h"
#include "darshan-runtime/mpi/rank-init.h"
#include "darshan-runtime/mpi/rank-shutdown.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/large-stack.h"
#include "darshan-runtime/process/sandbox.h"
#include "darshan-runtime/process/startup.h"
#include "darshan-runtime/process/thread.h"

DECLARE_LAZY_REAL(int, PMPI_Initialized, (int *));

static enum { BEFORE_INIT, INSIDE_INIT, AFTER_INIT } init_phase;

static void prepare_rank(void *unused)
{
    (void)unused;
    drt_reserve_rank_variable();
    drt_begin_presence_check();
}

static void begin_init_call(void)
{
    drt_accept_unknown_filters();
    if (init_phase != BEFORE_INIT || !drt_init_runtime())
        return;
    init_phase = INSIDE_INIT;
    drt_call_on_large_stack_interruptible(prepare_rank, NULL);
    drt_tls.recording_suspended = true;
}

/* In a static link, MPI_Init can be a stub while the other functions are those of a real library. */
static bool is_supported_library_initialized(void)
{
    int is_initialized = 0;
    return drt_mpi_detect_abi() && REAL(PMPI_Initialized)(&is_initialized) == MPI_SUCCESS && is_initialized;
}

static void initialize_rank(void *result)
{
    bool has_succeeded = *(int *)result == MPI_SUCCESS;
    if (has_succeeded && is_supported_library_initialized()) {
        drt_init_rank();
        return;
    }
    drt_cancel_presence_check();
    if (has_succeeded)
        drt_init_rank_without_mpi();
}

static int end_init_call(int result)
{
    if (init_phase == INSIDE_INIT) {
        init_phase = AFTER_INIT;
        drt_call_on_large_stack_interruptible(initialize_rank, &result);
        drt_tls.recording_suspended = false;
    }
    return result;
}

#define WRAP_INIT(name, parameters, arguments) \
    LAZY_WRAPPER(int, name, parameters) \
    { \
        begin_init_call(); \
        return end_init_call(REAL(name) arguments); \
    }

/* The real function runs the callback in rank-shutdown.c, which suspends recording. */
#define WRAP_FINALIZE(name, unused) \
    LAZY_WRAPPER(int, name, (void)) \
    { \
        int result = REAL(name)(); \
        drt_finish_rank_shutdown(); \
        return result; \
    }

#define WRAP_ABORT(name, unused) \
    LAZY_WRAPPER(int, name, (mpi_handle comm, int error_code)) \
    { \
        drt_handle_termination(DLOG_ABORTED, error_code); \
        return REAL(name)(comm, error_code); \
    }

// clang-format off
WRAP_MPI_AND_PMPI(WRAP_INIT, Init, (int *argc, char ***argv), (argc, argv))
WRAP_MPI_AND_PMPI(WRAP_INIT, Init_thread, (int *argc, char ***argv, int required, int *provided), (argc, argv, required, provided))
WRAP_MPI_AND_PMPI(WRAP_FINALIZE, Finalize, )
WRAP_MPI_AND_PMPI(WRAP_ABORT, Abort, )
// clang-format on
