#include "darshan-runtime/interpose/mpi-abi.h"
#include "darshan-runtime/interpose/libraries.h"

#include <stdatomic.h>

struct drt_mpi_abi drt_mpi;
bool drt_mpi_has_other_library;

/* The shared runtime looks symbols up in the library `object`. The static runtime has weak references. */
#ifdef DRT_STATIC
#define SYMBOL_ADDRESS(name) \
    ({ \
        extern char name[] __attribute__((weak)); \
        (void)object; \
        (mpi_handle) name; \
    })
#else
#define SYMBOL_ADDRESS(name) (mpi_handle) drt_elf_find_variable(object, #name)
#endif

/* Each function returns an interface whose `handle_size` is 0 if the library does not have that interface. */
static struct drt_mpi_abi read_open_mpi_abi(const struct drt_elf_object *object)
{
    struct drt_mpi_abi abi = {
        .status_size = 24,
        .comm_world = SYMBOL_ADDRESS(ompi_mpi_comm_world),
        .comm_self = SYMBOL_ADDRESS(ompi_mpi_comm_self),
        .byte = SYMBOL_ADDRESS(ompi_mpi_byte),
        .datatype_null = SYMBOL_ADDRESS(ompi_mpi_datatype_null),
        .info_null = SYMBOL_ADDRESS(ompi_mpi_info_null),
        .request_null = SYMBOL_ADDRESS(ompi_request_null),
        .errors_return = SYMBOL_ADDRESS(ompi_mpi_errors_return),
        .status_ignore = NULL,
    };
    if (abi.comm_world && abi.comm_self && abi.byte && abi.datatype_null && abi.info_null &&
        abi.request_null && abi.errors_return)
        abi.handle_size = sizeof(void *);
    return abi;
}

/* MPICH's mpi.h expands MPI_DUP_FN to MPIR_Dup_fn, so every library with MPICH's interface exports that
 * function. A static link can omit it, but always includes MPIR_Process, the library's global state. */
static struct drt_mpi_abi read_mpich_abi(const struct drt_elf_object *object)
{
    return (struct drt_mpi_abi){
        .handle_size = SYMBOL_ADDRESS(MPIR_Dup_fn) || SYMBOL_ADDRESS(MPIR_Process) ? sizeof(int) : 0,
        .status_size = 20,
        .comm_world = 0x44000000,
        .comm_self = 0x44000001,
        .byte = 0x4c00010d,
        .datatype_null = 0x0c000000,
        .info_null = 0x1c000000,
        .request_null = 0x2c000000,
        .errors_return = 0x54000001,
        .status_ignore = (void *)1,
    };
}

static struct drt_mpi_abi identify_abi(const struct drt_elf_object *object)
{
    struct drt_mpi_abi abi = read_open_mpi_abi(object);
    return abi.handle_size ? abi : read_mpich_abi(object);
}

#ifdef DRT_STATIC

/* A library with the standard ABI of MPI 5 can contain the symbols of its implementation's own interface. */
static bool has_standard_abi(void)
{
    extern int PMPI_Abi_get_version(int *major, int *minor) __attribute__((weak));
    int major = -1, minor;
    return PMPI_Abi_get_version && PMPI_Abi_get_version(&major, &minor) == MPI_SUCCESS && major > 0;
}

bool drt_mpi_detect_abi(void)
{
    static _Atomic bool is_initialized;
    if (!is_initialized) {
        if (!has_standard_abi())
            drt_mpi = identify_abi(NULL);
        is_initialized = true;
    }
    return drt_mpi.handle_size != 0;
}

#else

/* A translation layer or a tool can define PMPI_Init and refer to the implementation's variables, but does
 * not define them. Open MPI 6 defines them in libopen_mpi, which serves both its libmpi and its libmpi_abi.
 * The latter has the standard ABI of MPI 5, with other handles and a larger status. */
static bool is_implementation(const struct drt_elf_object *object)
{
    if (drt_elf_get_major_version(object, "libmpi_abi") >= 0 || !drt_elf_find_address(object, "PMPI_Init"))
        return false;
    return drt_elf_find_address(object, "ompi_mpi_comm_world") ||
           drt_elf_find_address(object, "MPIR_Dup_fn") ||
           (drt_elf_get_major_version(object, "libmpi.so") >= 0 &&
            drt_elf_imports_symbol(object, "ompi_mpi_comm_world"));
}

bool drt_mpi_attach_library(const struct drt_elf_object *object)
{
    static struct drt_library library;
    if (drt_is_same_library(&library, object))
        return true;
    struct drt_mpi_abi abi = is_implementation(object) ? identify_abi(object) : (struct drt_mpi_abi){0};
    if (!abi.handle_size || drt_is_library_loaded(&library))
        return false;
    drt_mpi = abi;
    if (!drt_attach_library(&library, object, (const char *const[]){"MPI_", "PMPI_", NULL}))
        drt_mpi = (struct drt_mpi_abi){0};
    return true;
}

bool drt_mpi_detect_abi(void)
{
    return drt_mpi.handle_size != 0;
}

#endif
