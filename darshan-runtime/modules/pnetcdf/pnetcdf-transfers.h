/* Counts reads and writes of PnetCDF variables. */
#ifndef DARSHAN_RUNTIME_MODULES_PNETCDF_PNETCDF_TRANSFERS_H
#define DARSHAN_RUNTIME_MODULES_PNETCDF_PNETCDF_TRANSFERS_H

#include "darshan-runtime/count/layer-calls.h"

/* The form of a function's selection. The values are in the order of the corresponding counters. */
enum drt_nc_selection_kind { NC_VAR, NC_VAR1, NC_VARA, NC_VARS, NC_VARM, NC_VARN, NC_VARD };

/* Describes a wrapped function. The alignment lets the compiler pass the structure as one 64-bit constant. */
struct drt_nc_function {
    uint8_t selection_kind, direction;
    uint8_t operation_counter; /* the operation's counter for NC_VAR, such as PNETCDF_VAR_PUT_VAR */
    uint8_t read_counter;      /* PNETCDF_VAR_INDEP_READS, _COLL_READS or _NB_READS, also for a write */
    bool is_multi_variable;    /* ncmpi_mput_* or ncmpi_mget_*, whose arguments are arrays */
} __attribute__((aligned(8)));

/* The wrapper calls the real function itself, between these two functions, because each additional stack
 * frame above a system call costs a mispredicted return. `arguments` holds all arguments of the wrapped
 * function, which are integers or pointers. drt_nc_end_transfer returns `result`. */
void drt_nc_begin_transfer(struct drt_layer_call *call);
int drt_nc_end_transfer(struct drt_layer_call *call, int result, struct drt_nc_function function,
                        const intptr_t *arguments);

#endif
