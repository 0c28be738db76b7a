/* Decides how each library that defines MPI_Init is instrumented. The first implementation with a supported
 * interface gets all MPI wrappers. Of the other libraries, only the initialization and finalization are
 * observed, so that the job gets a log without any call into the library. */
#include "darshan-runtime/interpose/libraries.h"
#include "darshan-runtime/interpose/mpi-abi.h"
#include "darshan-runtime/interpose/redirect.h"
#include "darshan-runtime/mpi/rank-init.h"
#include "darshan-runtime/mpi/rank-shutdown.h"
#include "darshan-runtime/process/large-stack.h"
#include "darshan-runtime/process/startup.h"

DRT_RECOGNIZE_BY_SONAME(PMIx_Put, "libpmix", 2, 2, "PMIx_");

/* The arguments of MPI_Init and MPI_Init_thread are passed in at most four integer registers by every ABI. */
typedef int init_function(void *, void *, long, void *);
static init_function *real_init, *real_init_thread;
static int (*real_finalize)(void);

static void initialize_other_rank(void *unused)
{
    (void)unused;
    drt_init_rank_without_mpi();
}

/* If the library is a layer above the supported implementation, the process is a rank by now and is left so.
 */
static int end_other_init_call(int result)
{
    if (result == MPI_SUCCESS && drt_init_runtime())
        drt_call_on_large_stack_interruptible(initialize_other_rank, NULL);
    return result;
}

static int wrap_other_init(void *argc, void *argv, long required, void *provided)
{
    return end_other_init_call(real_init(argc, argv, required, provided));
}

static int wrap_other_init_thread(void *argc, void *argv, long required, void *provided)
{
    return end_other_init_call(real_init_thread(argc, argv, required, provided));
}

static int wrap_other_finalize(void)
{
    int result = real_finalize();
    if (!drt_has_finalize_callback())
        drt_finish_rank_shutdown();
    return result;
}

static void recognize_mpi(const struct drt_elf_object *object)
{
    static struct drt_library other_library;
    /* A profiling tool forwards MPI_Init to the PMPI_Init of an implementation. */
    if (drt_mpi_attach_library(object) || drt_elf_imports_symbol(object, "PMPI_Init"))
        return;
    drt_mpi_has_other_library = true;
    if (drt_is_library_loaded(&other_library) || !drt_begin_redirection(object))
        return;
    other_library = (struct drt_library){object->symbols, "MPI_Init"};
    real_init = drt_elf_find_address(object, "MPI_Init");
    real_init_thread = drt_elf_find_address(object, "MPI_Init_thread");
    real_finalize = drt_elf_find_address(object, "MPI_Finalize");
    drt_redirect_function(object, "MPI_Init", wrap_other_init);
    drt_redirect_function(object, "MPI_Init_thread", wrap_other_init_thread);
    drt_redirect_function(object, "MPI_Finalize", wrap_other_finalize);
    drt_end_redirection(object);
}
DRT_RECOGNIZE_LIBRARY("MPI_Init", recognize_mpi);
