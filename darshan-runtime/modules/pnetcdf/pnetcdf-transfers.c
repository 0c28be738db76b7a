#include "darshan-runtime/modules/pnetcdf/pnetcdf-transfers.h"
#include "darshan-runtime/count/arrays.h"
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/interpose/mpi-abi.h"
#include "darshan-runtime/modules/pnetcdf/pnetcdf-objects.h"

DECLARE_LAZY_REAL(int, PMPI_Type_size_x, (mpi_handle, int64_t *));

static const struct dlog_counter_indices counter_indices = DLOG_ARRAY_INDICES(PNETCDF_VAR);

/* In PnetCDF, a null `counts` selects one element. */
static int64_t multiply_counts(const nc_offset *counts, int dimension_count)
{
    int64_t element_count = 1;
    for (int i = 0; counts && i < dimension_count; i++)
        element_count *= counts[i];
    return element_count;
}

/* Returns the number of bytes that a *_vard call transfers, or -1 if the handles may belong to an MPI library
 * that is not recognized. PnetCDF has just queried the size of `filetype`, so the query cannot fail. */
static int64_t query_vard_bytes(mpi_handle filetype, nc_offset buffer_count, mpi_handle buffer_type)
{
    int64_t bytes = 0;
    if (!drt_mpi_detect_abi() || drt_mpi_has_other_library)
        return -1;
    if (drt_mpi_normalize_handle(filetype) != drt_mpi.datatype_null &&
        (buffer_count || drt_mpi_normalize_handle(buffer_type) == drt_mpi.datatype_null))
        REAL(PMPI_Type_size_x)(filetype, &bytes);
    return bytes;
}

/* `selection` points to the arguments that follow the variable id: (start, count, stride) for a subarray,
 * (number, starts, counts) for NC_VARN, and (filetype, buffer, buffer count, buffer type) for NC_VARD.
 * `shape->bytes` is negative if it is unknown. */
static void get_transfer_shape(int file_id, const struct drt_nc_object *variable,
                               enum drt_nc_selection_kind kind, const intptr_t *selection,
                               union drt_shape *shape)
{
    int64_t element_count = 1;
    drt_clear_shape(shape);
    if (kind == NC_VAR) {
        element_count = variable->element_count *
                        (variable->record_dimension_id < 0 || variable->element_count < 0
                             ? 1
                             : drt_nc_query_dimension_length(file_id, variable->record_dimension_id));
    } else if (kind == NC_VARN) {
        const nc_offset *const *counts = (const void *)selection[2];
        element_count = 0;
        for (int i = 0; i < (int)selection[0]; i++)
            element_count += multiply_counts(counts ? counts[i] : NULL, variable->dimension_count);
    } else if (kind != NC_VAR1 && kind != NC_VARD) {
        const nc_offset *counts = (const void *)selection[1];
        const nc_offset *strides = kind == NC_VARA ? NULL : (const void *)selection[2];
        int first_dimension = variable->dimension_count > DRT_SHAPE_DIMENSIONS
                                  ? variable->dimension_count - DRT_SHAPE_DIMENSIONS
                                  : 0;
        element_count = multiply_counts(counts, variable->dimension_count);
        for (int i = first_dimension; counts && i < variable->dimension_count; i++) {
            shape->lengths[i - first_dimension] = counts[i];
            shape->strides[i - first_dimension] = strides ? strides[i] : kind != NC_VARA;
        }
    }
    shape->bytes = kind == NC_VARD ? query_vard_bytes(selection[0], selection[2], selection[3])
                   : (element_count | variable->element_size) < 0 ? -1
                                                                  : element_count * variable->element_size;
}

/* Counts the transfer of one variable, which has `index` among the call's `variable_count` variables. */
ALWAYS_INLINE void count_transfer(const struct drt_layer_call *call, struct drt_nc_function function,
                                  int file_id, int variable_id, const intptr_t *selection, int index,
                                  int variable_count)
{
    const struct drt_nc_object *variable = drt_nc_find_or_add_variable(file_id, variable_id);
    if (!variable)
        return;
    union drt_shape shape;
    struct drt_array_transfer transfer = {function.direction, variable_count, index == 0, &shape};
    get_transfer_shape(file_id, variable, function.selection_kind, selection, &shape);
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return;
    if (unlikely(shape.bytes < 0)) {
        drt_mark_region_partial(thread->process, DLOG_PNETCDF_VAR);
        shape.bytes = 0;
    }
    dlog_word *counters = drt_count_array_transfer(thread, &counter_indices, variable->record,
                                                   variable->layer_record, call, transfer);
    if (counters) {
        counters[function.operation_counter + function.selection_kind].i++;
        counters[function.read_counter + function.direction].i++;
    }
    unsigned flags = function.read_counter == PNETCDF_VAR_COLL_READS ? DLOG_COLLECTIVE
                     : function.read_counter == PNETCDF_VAR_NB_READS ? DLOG_NONBLOCKING
                                                                     : 0;
    DRT_TRACE(thread, variable->record ?: variable->layer_record,
              ((struct drt_event){DLOG_KIND(DLOG_AT_PNETCDF, function.direction, flags), 0, -1, shape.bytes}),
              call->span);
    drt_end_counting(thread);
}

/* The arguments are the file id, the number of variables, and arrays of the variables' ids, starts, counts
 * and strides. */
static NOINLINE void count_multi_variable_transfer(const struct drt_layer_call *call,
                                                   struct drt_nc_function function, const intptr_t *arguments)
{
    const int *variable_ids = (const void *)arguments[2], variable_count = (int)arguments[1];
    const intptr_t *counts = function.selection_kind >= NC_VARA ? (const void *)arguments[4] : NULL;
    const intptr_t *strides = function.selection_kind >= NC_VARS ? (const void *)arguments[5] : NULL;
    for (int i = 0; i < variable_count; i++)
        count_transfer(call, function, (int)arguments[0], variable_ids[i],
                       (const intptr_t[4]){0, counts ? counts[i] : 0, strides ? strides[i] : 0}, i,
                       variable_count);
}

NOINLINE void drt_nc_begin_transfer(struct drt_layer_call *call)
{
    if (!drt_begin_layer_call(call, DLOG_AT_PNETCDF))
        call->thread = NULL;
}

NOINLINE FLATTEN int drt_nc_end_transfer(struct drt_layer_call *call, int result,
                                         struct drt_nc_function function, const intptr_t *arguments)
{
    if (!call->thread)
        return result;
    drt_end_layer_call(call, DLOG_AT_PNETCDF);
    /* NC_ERANGE reports a value that does not fit the target type, but PnetCDF still transfers all data. */
    if (result != NC_NOERR && result != NC_ERANGE)
        return result;
    if (function.is_multi_variable)
        count_multi_variable_transfer(call, function, arguments);
    else
        count_transfer(call, function, (int)arguments[0], (int)arguments[1], arguments + 2, 0, 1);
    return result;
}
