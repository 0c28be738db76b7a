/* Wrappers for PnetCDF's reads and writes: one for each combination of operation, selection kind and buffer
 * type. A wrapper depends only on the number of its arguments. It copies them to an array, which
 * pnetcdf-transfers.c interprets. */
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/modules/pnetcdf/pnetcdf-transfers.h"

// clang-format off
/* Each *_ARGS macro applies X to the names of one group of parameters. */
#define NO_ARGS(X)
#define EXTRA_ARGS(X) X(extra) /* the request of a non-blocking call, or the variable count of mput and mget */
#define ELEMENT_ARGS(X) X(start)
#define SUBARRAY_ARGS(X) X(start) X(count)
#define STRIDED_ARGS(X) X(start) X(count) X(stride)
#define MAPPED_ARGS(X) X(start) X(count) X(stride) X(map)
#define LIST_ARGS(X) X(subarray_count) X(starts) X(counts)
#define FILETYPE_ARGS(X) X(filetype)
#define TYPED_ARGS(X) X(buffer)
#define FLEXIBLE_ARGS(X) X(buffer) X(buffer_count) X(buffer_type)

/* The variadic arguments of the WRAP_* macros initialize the remaining fields of struct drt_nc_function. */
#define PARAMETER(name) , intptr_t name
#define ARGUMENT(name) , name
#define WRAP_TRANSFER(name, BUFFER, SELECTION, kind, EXTRA, ...) \
    WRAP_FUNCTION(name, (intptr_t file_id, intptr_t variable_id SELECTION(PARAMETER) BUFFER(PARAMETER) EXTRA(PARAMETER)), \
                  (file_id, variable_id SELECTION(ARGUMENT) BUFFER(ARGUMENT) EXTRA(ARGUMENT)), kind, __VA_ARGS__)
#define WRAP_FUNCTION(name, parameters, arguments, ...) \
    DECLARE_LAZY_REAL(int, name, parameters); \
    DEFINE_LAZY_WRAPPER(int, name, parameters) \
    { \
        const intptr_t argument_values[] = {UNPARENTHESIZE arguments}; \
        struct drt_layer_call call; \
        drt_nc_begin_transfer(&call); \
        return drt_nc_end_transfer(&call, REAL(name) arguments, (struct drt_nc_function){__VA_ARGS__}, argument_values); \
    }

/* `suffix` is _all for the collective functions, and otherwise empty. */
#define WRAP_BUFFER_TYPES(prefix, suffix, ...) \
    WRAP_TRANSFER(prefix##suffix, FLEXIBLE_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(prefix##_text##suffix, TYPED_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(prefix##_schar##suffix, TYPED_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(prefix##_uchar##suffix, TYPED_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(prefix##_short##suffix, TYPED_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(prefix##_ushort##suffix, TYPED_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(prefix##_int##suffix, TYPED_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(prefix##_uint##suffix, TYPED_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(prefix##_longlong##suffix, TYPED_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(prefix##_ulonglong##suffix, TYPED_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(prefix##_float##suffix, TYPED_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(prefix##_double##suffix, TYPED_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(prefix##_long##suffix, TYPED_ARGS, __VA_ARGS__)

#define WRAP_SUBARRAY_KINDS(operation, suffix, ...) \
    WRAP_BUFFER_TYPES(ncmpi_##operation##_var,  suffix, NO_ARGS,       NC_VAR,  __VA_ARGS__) \
    WRAP_BUFFER_TYPES(ncmpi_##operation##_var1, suffix, ELEMENT_ARGS,  NC_VAR1, __VA_ARGS__) \
    WRAP_BUFFER_TYPES(ncmpi_##operation##_vara, suffix, SUBARRAY_ARGS, NC_VARA, __VA_ARGS__) \
    WRAP_BUFFER_TYPES(ncmpi_##operation##_vars, suffix, STRIDED_ARGS,  NC_VARS, __VA_ARGS__) \
    WRAP_BUFFER_TYPES(ncmpi_##operation##_varm, suffix, MAPPED_ARGS,   NC_VARM, __VA_ARGS__)

#define WRAP_NONBLOCKING(operation, ...) \
    WRAP_SUBARRAY_KINDS(operation, , EXTRA_ARGS, __VA_ARGS__, PNETCDF_VAR_NB_READS) \
    WRAP_BUFFER_TYPES(ncmpi_##operation##_varn, , LIST_ARGS, NC_VARN, EXTRA_ARGS, __VA_ARGS__, PNETCDF_VAR_NB_READS)

#define WRAP_BLOCKING(operation, suffix, ...) \
    WRAP_SUBARRAY_KINDS(operation, suffix, NO_ARGS, __VA_ARGS__) \
    WRAP_SUBARRAY_KINDS(m##operation, suffix, EXTRA_ARGS, __VA_ARGS__, .is_multi_variable = true) \
    WRAP_BUFFER_TYPES(ncmpi_##operation##_varn, suffix, LIST_ARGS, NC_VARN, NO_ARGS, __VA_ARGS__) \
    WRAP_TRANSFER(ncmpi_##operation##_vard##suffix, FLEXIBLE_ARGS, FILETYPE_ARGS, NC_VARD, NO_ARGS, __VA_ARGS__)

WRAP_BLOCKING(put,     , DLOG_WRITE, PNETCDF_VAR_PUT_VAR, PNETCDF_VAR_INDEP_READS)
WRAP_BLOCKING(put, _all, DLOG_WRITE, PNETCDF_VAR_PUT_VAR, PNETCDF_VAR_COLL_READS)
WRAP_BLOCKING(get,     , DLOG_READ,  PNETCDF_VAR_GET_VAR, PNETCDF_VAR_INDEP_READS)
WRAP_BLOCKING(get, _all, DLOG_READ,  PNETCDF_VAR_GET_VAR, PNETCDF_VAR_COLL_READS)
WRAP_NONBLOCKING(iput,   DLOG_WRITE, PNETCDF_VAR_IPUT_VAR)
WRAP_NONBLOCKING(bput,   DLOG_WRITE, PNETCDF_VAR_BPUT_VAR)
WRAP_NONBLOCKING(iget,   DLOG_READ,  PNETCDF_VAR_IGET_VAR)
// clang-format on
