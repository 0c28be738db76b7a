/* Macros that define the wrappers of MPI-IO's reads and writes, for 32-bit and for 64-bit counts. */
#ifndef DARSHAN_RUNTIME_MODULES_MPIIO_TRANSFER_WRAPPERS_H
#define DARSHAN_RUNTIME_MODULES_MPIIO_TRANSFER_WRAPPERS_H

#include "darshan-runtime/modules/mpiio/mpiio-transfers.h"

#define WRAP_BLOCKING(name, count_type, kind, direction, position, parameters, arguments) \
    LAZY_WRAPPER(int, name, \
                 (mpi_handle handle UNPARENTHESIZE parameters, void *data, count_type count, \
                  mpi_handle datatype, void *status)) \
    { \
        struct drt_mpiio_call call; \
        if (!drt_mpiio_begin_call_with_status(&call, handle, status) || \
            !drt_mpiio_prepare_trace(&call, handle, position)) \
            return REAL(name)(handle UNPARENTHESIZE arguments, data, count, datatype, status); \
        return drt_mpiio_end_transfer_call( \
            &call, REAL(name)(handle UNPARENTHESIZE arguments, data, count, datatype, call.status), \
            (struct drt_mpiio_transfer_arguments){kind, direction, (kind) == DRT_COLLECTIVE, count, \
                                                  datatype}); \
    }

#define WRAP_NONBLOCKING(name, count_type, is_collective, direction, position, parameters, arguments) \
    LAZY_WRAPPER(int, name, \
                 (mpi_handle handle UNPARENTHESIZE parameters, void *data, count_type count, \
                  mpi_handle datatype, void *request)) \
    { \
        struct drt_mpiio_call call; \
        bool is_counted = \
            drt_mpiio_begin_call(&call, handle) && drt_mpiio_prepare_trace(&call, handle, position); \
        int result = REAL(name)(handle UNPARENTHESIZE arguments, data, count, datatype, request); \
        if (!is_counted) \
            return result; \
        return drt_mpiio_end_transfer_call(&call, result, \
                                           (struct drt_mpiio_transfer_arguments){DRT_NONBLOCKING, direction, \
                                                                                 is_collective, count, \
                                                                                 datatype, request}); \
    }

#define WRAP_SPLIT_BEGIN(name, count_type, direction, position, parameters, arguments) \
    LAZY_WRAPPER( \
        int, name, \
        (mpi_handle handle UNPARENTHESIZE parameters, void *data, count_type count, mpi_handle datatype)) \
    { \
        struct drt_mpiio_call call; \
        bool is_counted = \
            drt_mpiio_begin_call(&call, handle) && drt_mpiio_prepare_trace(&call, handle, position); \
        int result = REAL(name)(handle UNPARENTHESIZE arguments, data, count, datatype); \
        if (!is_counted) \
            return result; \
        return drt_mpiio_end_transfer_call( \
            &call, result, \
            (struct drt_mpiio_transfer_arguments){DRT_SPLIT, direction, true, count, datatype}); \
    }

// clang-format off
/* Each of these three macros expands to the `position`, `parameters` and `arguments` of the macros above. */
#define EXPLICIT_OFFSET offset, (, int64_t offset), (, offset)
#define INDIVIDUAL_POINTER DRT_AT_INDIVIDUAL_POINTER, (), ()
#define SHARED_POINTER DRT_AT_SHARED_POINTER, (), ()

/* `verb` is read or write. `suffix` is empty, or _c for the functions with 64-bit counts. */
#define WRAP_ALL_TRANSFERS(verb, direction, suffix, count_type) \
    WRAP_MPI_AND_PMPI(WRAP_BLOCKING,    File_##verb##suffix,                 count_type, DRT_INDEPENDENT, direction, INDIVIDUAL_POINTER) \
    WRAP_MPI_AND_PMPI(WRAP_BLOCKING,    File_##verb##_at##suffix,            count_type, DRT_INDEPENDENT, direction, EXPLICIT_OFFSET) \
    WRAP_MPI_AND_PMPI(WRAP_BLOCKING,    File_##verb##_shared##suffix,        count_type, DRT_INDEPENDENT, direction, SHARED_POINTER) \
    WRAP_MPI_AND_PMPI(WRAP_BLOCKING,    File_##verb##_all##suffix,           count_type, DRT_COLLECTIVE,  direction, INDIVIDUAL_POINTER) \
    WRAP_MPI_AND_PMPI(WRAP_BLOCKING,    File_##verb##_at_all##suffix,        count_type, DRT_COLLECTIVE,  direction, EXPLICIT_OFFSET) \
    WRAP_MPI_AND_PMPI(WRAP_BLOCKING,    File_##verb##_ordered##suffix,       count_type, DRT_COLLECTIVE,  direction, SHARED_POINTER) \
    WRAP_MPI_AND_PMPI(WRAP_SPLIT_BEGIN, File_##verb##_all_begin##suffix,     count_type,                  direction, INDIVIDUAL_POINTER) \
    WRAP_MPI_AND_PMPI(WRAP_SPLIT_BEGIN, File_##verb##_at_all_begin##suffix,  count_type,                  direction, EXPLICIT_OFFSET) \
    WRAP_MPI_AND_PMPI(WRAP_SPLIT_BEGIN, File_##verb##_ordered_begin##suffix, count_type,                  direction, SHARED_POINTER) \
    WRAP_MPI_AND_PMPI(WRAP_NONBLOCKING, File_i##verb##suffix,                count_type, false,           direction, INDIVIDUAL_POINTER) \
    WRAP_MPI_AND_PMPI(WRAP_NONBLOCKING, File_i##verb##_at##suffix,           count_type, false,           direction, EXPLICIT_OFFSET) \
    WRAP_MPI_AND_PMPI(WRAP_NONBLOCKING, File_i##verb##_shared##suffix,       count_type, false,           direction, SHARED_POINTER) \
    WRAP_MPI_AND_PMPI(WRAP_NONBLOCKING, File_i##verb##_all##suffix,          count_type, true,            direction, INDIVIDUAL_POINTER) \
    WRAP_MPI_AND_PMPI(WRAP_NONBLOCKING, File_i##verb##_at_all##suffix,       count_type, true,            direction, EXPLICIT_OFFSET)
// clang-format on

#endif
