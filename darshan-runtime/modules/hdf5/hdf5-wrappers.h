/* Macros that define the wrapper of an HDF5 function. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_HDF5_WRAPPERS_H
#define DARSHAN_RUNTIME_MODULES_HDF5_HDF5_WRAPPERS_H

#include "darshan-runtime/modules/hdf5/datasets.h"
#include "darshan-runtime/modules/hdf5/entry-points.h"
#include "darshan-runtime/modules/hdf5/hdf5-metadata.h"
#include "darshan-runtime/modules/hdf5/hdf5-transfers.h"

/* The call is counted if the expression `begin_call` is true. The statement `count_call` runs after a call
 * that succeeded, and can use the variables `call` and `result`. No query of hdf5-queries.h changes errno. */
#define H5_WRAP_IF(type, name, parameters, arguments, begin_call, count_call) \
    H5_DEFINE_WRAPPER(type, name, parameters, arguments) \
    { \
        unsigned library_index = drt_h5_get_called_index(); \
        struct drt_h5_call call; \
        call.library = &drt_h5_libraries[library_index]; \
        if (!(begin_call)) \
            return H5_REAL(library_index, name) arguments; \
        type result = H5_REAL(library_index, name) arguments; \
        drt_end_layer_call(&call.layer, DLOG_AT_HDF5); \
        if (result >= 0) \
            count_call; \
        return result; \
    }

#define H5_WRAP(type, name, parameters, arguments, count_call) \
    H5_WRAP_IF(type, name, parameters, arguments, drt_h5_begin_call(&call), count_call)

/* Defines the wrapper of a function that is not counted. The statement `after_call` can use the variables
 * `library` and `result`. */
#define H5_OBSERVE(type, name, parameters, arguments, after_call) \
    H5_DEFINE_WRAPPER(type, name, parameters, arguments) \
    { \
        unsigned library_index = drt_h5_get_called_index(); \
        __attribute__((unused)) struct drt_h5_library *library = &drt_h5_libraries[library_index]; \
        type result = H5_REAL(library_index, name) arguments; \
        after_call; \
        return result; \
    }

/* The macros below refer to the wrapped function's parameters by name. In particular, `parameters` must use
 * the name `id` for the object that the function operates on. `link_name` is a parameter, or NULL. */
#define H5_LINK(link_name) ((struct drt_h5_link){id, link_name})
#define H5_WRAP_FILE_OPEN(function, parameters, arguments) \
    H5_WRAP(h5_id, function, parameters, arguments, drt_h5_count_file_open(&call, result, name, 0))
#define H5_WRAP_FILE_REOPEN(name, parameters, arguments) \
    H5_WRAP(h5_id, name, parameters, arguments, drt_h5_count_file_open(&call, result, NULL, id))
#define H5_WRAP_OBJECT_OPEN(name, link_name, open_flags, parameters, arguments) \
    H5_WRAP(h5_id, name, parameters, arguments, \
            drt_h5_count_object_open(&call, result, H5_LINK(link_name), open_flags))
#define H5_WRAP_DATASET_CREATION(name, link_name, open_flags, parameters, arguments) \
    H5_WRAP(h5_id, name, parameters, arguments, \
            drt_h5_count_dataset_creation(&call, result, H5_LINK(link_name), open_flags, type_id, space_id))
#define H5_WRAP_DESCRIPTION(name, parameters, arguments) \
    H5_OBSERVE(h5_id, name, parameters, arguments, \
               if (unlikely(library->has_opaque_files) && result >= 0 && !drt_is_inside_layer(DLOG_AT_HDF5)) \
                   drt_h5_describe_opaque_dataset(library, id, result))
#define H5_WRAP_CLOSE(name, parameters, arguments) \
    H5_WRAP_IF(int, name, parameters, arguments, drt_h5_begin_close(&call, id), drt_h5_count_close(&call, id))
#define H5_WRAP_TRANSFER(name, direction, parameters, arguments) \
    H5_WRAP(int, name, parameters, arguments, \
            drt_h5_count_transfers( \
                &call, direction, 1, \
                &(struct drt_h5_transfer_ids){&id, &type_id, &memory_space_id, &file_space_id}, dxpl_id))
#define H5_WRAP_CHUNK_READ(name, parameters, arguments) \
    H5_WRAP(int, name, parameters, arguments, if (data) drt_h5_count_chunk_read(&call, id, offset))
#define H5_WRAP_OPERATION(type, name, operation, parameters, arguments) \
    H5_WRAP(type, name, parameters, arguments, drt_h5_count_operation(&call, id, operation))

#endif
