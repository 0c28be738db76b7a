/* The two binary interfaces that nearly all MPI libraries implement: that of Open MPI, and that of MPICH
 * (shared by Intel MPI, Cray MPICH and MVAPICH). The runtime detects the interface at run time, so one build
 * supports both and needs no mpi.h. darshan-test/unit/mpi-abi-check.c compares these definitions with the
 * real headers. */
#ifndef DARSHAN_RUNTIME_INTERPOSE_MPI_ABI_H
#define DARSHAN_RUNTIME_INTERPOSE_MPI_ABI_H

#include "darshan-runtime/interpose/elf-object.h"
#include "darshan-runtime/interpose/wrap.h"

#include <stdint.h>
#include <string.h>

/* A handle is a pointer in Open MPI and an int in MPICH; either is passed in one register. Before comparing a
 * handle that was passed by value, apply drt_mpi_normalize_handle. */
typedef uintptr_t mpi_handle;

/* Large enough for the MPI_Status of either interface. */
typedef struct {
    int64_t words[3];
} mpi_status;

#define MPI_SUCCESS 0

/* The handle fields have the values of the MPI constants with the corresponding names. */
struct drt_mpi_abi {
    size_t handle_size; /* 0 until a supported interface has been detected */
    size_t status_size;
    mpi_handle comm_world, comm_self, byte, datatype_null, info_null, request_null, errors_return;
    void *status_ignore;
};

extern struct drt_mpi_abi drt_mpi HIDDEN;

/* True if the process has loaded an MPI library or stub besides the one that `drt_mpi` describes. A handle
 * that reaches a wrapper of another library, such as PnetCDF, can then belong to either. */
extern bool drt_mpi_has_other_library HIDDEN;

/* Returns whether `drt_mpi` is valid. If not, MPI calls must be forwarded without being inspected. */
bool drt_mpi_detect_abi(void);
/* Attaches the MPI wrappers to `object` and fills in `drt_mpi`, if `object` has a supported interface and no
 * other library is attached. Returns whether both conditions hold, even if the redirection is refused. */
bool drt_mpi_attach_library(const struct drt_elf_object *object);

static inline bool drt_mpi_is_open_mpi(void)
{
    return drt_mpi.handle_size == sizeof(void *);
}

/* Clears the upper half of the register, which is undefined when the caller passed an int. */
static inline mpi_handle drt_mpi_normalize_handle(mpi_handle handle)
{
    return drt_mpi_is_open_mpi() ? handle : (uint32_t)handle;
}

static inline mpi_handle drt_mpi_get_handle(const void *array, size_t index)
{
    return drt_mpi_is_open_mpi() ? ((const mpi_handle *)array)[index] : ((const uint32_t *)array)[index];
}

/* Both interfaces store the byte count of a status in a 64-bit field. Reading the field directly avoids a
 * call of MPI_Get_count, which could raise an MPI error. */
static inline char *drt_mpi_get_status_count_field(void *status)
{
    return (char *)status + (drt_mpi_is_open_mpi() ? 16 : 0);
}

static inline int64_t drt_mpi_get_status_bytes(void *status)
{
    uint64_t count;
    memcpy(&count, drt_mpi_get_status_count_field(status), sizeof count);
    /* MPICH stores the cancellation flag in the lowest bit of the upper 32 bits. */
    return (int64_t)(drt_mpi_is_open_mpi() ? count : (uint32_t)count | count >> 33 << 32);
}

/* Expands `wrap_macro` for MPI_name and for PMPI_name, and passes it the remaining arguments. */
#define WRAP_MPI_AND_PMPI(wrap_macro, name, ...) \
    wrap_macro(MPI_##name, __VA_ARGS__) wrap_macro(PMPI_##name, __VA_ARGS__)

#endif
