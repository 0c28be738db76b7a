#include "darshan-runtime/process/startup.h"
#include "darshan-log/base/io-worker.h"
#include "darshan-runtime/libc/version.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/large-stack.h"
#include "darshan-runtime/process/sandbox.h"
#include "darshan-runtime/process/warning.h"

#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

struct dlog_settings drt_settings;

enum { UNINITIALIZED, INITIALIZING, ENABLED, DISABLED };
static _Atomic int init_state;

#ifdef DRT_STATIC
static int is_shared_libdarshan(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size, (void)context;
    return strstr(basename(object->dlpi_name), "libdarshan.so") != NULL;
}
#endif

/* Returns whether this statically linked runtime should disable itself because libdarshan.so is loaded too.
 * The shared library sees every call that the static one forwards, and the calls of other libraries as well.
 * However, it cannot intercept an MPI that is linked into the executable. It then records nothing, unless
 * `darshan run` or DARSHAN_ENABLE_NONMPI enables it. */
static bool should_defer_to_shared_library(void)
{
#ifdef DRT_STATIC
    extern char __executable_start[], etext[], PMPI_Comm_rank[] __attribute__((weak));
    bool has_static_mpi = (uintptr_t)PMPI_Comm_rank >= (uintptr_t)__executable_start &&
                          (uintptr_t)PMPI_Comm_rank < (uintptr_t)etext;
    return (!has_static_mpi || dlog_getenv(DLOG_RUN_VARIABLE) || drt_settings.non_mpi) &&
           dl_iterate_phdr(is_shared_libdarshan, NULL);
#else
    return false;
#endif
}

static void read_settings_and_identity(void *unused)
{
    (void)unused;
    dlog_uses_io_workers = true;
    dlog_settings_read(&drt_settings);
    bool disabled = drt_settings.disable || should_defer_to_shared_library();
    if (!disabled) {
        drt_init_warnings();
        drt_init_job_identity();
    }
    init_state = disabled ? DISABLED : ENABLED;
}

static NOINLINE void initialize_runtime(void)
{
    int expected = UNINITIALIZED, saved_errno = errno;
    /* A set-user-ID program must not write files to paths taken from its caller's environment. */
    bool is_disabled = !drt_is_libc_supported() || getauxval(AT_SECURE) || dlog_getenv("DARSHAN_DISABLE");
    if (!is_disabled && drt_may_make_system_calls() &&
        atomic_compare_exchange_strong(&init_state, &expected, INITIALIZING))
        is_disabled = !drt_call_on_large_stack(read_settings_and_identity, NULL);
    if (is_disabled)
        init_state = DISABLED;
    errno = saved_errno;
}

bool drt_init_runtime(void)
{
    /* An allocation by the dynamic loader can reach the mmap wrapper before libc has set `environ`. */
    if (init_state == UNINITIALIZED && program_invocation_name && environ)
        initialize_runtime();
    return init_state == ENABLED && !drt_has_stopped;
}

bool drt_is_enabled(void)
{
    return init_state == ENABLED;
}

bool drt_is_disabled(void)
{
    return init_state == DISABLED;
}

void drt_cancel_interrupted_init(void)
{
    if (init_state == INITIALIZING)
        init_state = DISABLED;
}
