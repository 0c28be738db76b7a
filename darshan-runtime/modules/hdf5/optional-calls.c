/* Wrappers for the functions that were added after HDF5 1.10.0. The *_async functions are counted like
 * synchronous ones, because with the native VOL connector they complete before they return. */
#include "darshan-runtime/modules/hdf5/hdf5-wrappers.h"
#include "darshan-runtime/modules/posix/user-memory.h"

struct h5_token {
    uint8_t bytes[16];
};

/* `wrap_macro` is a macro that defines a wrapper, and receives all the remaining arguments. */
#define OPTIONAL(wrap_macro, name, ...) wrap_macro(name, __VA_ARGS__) H5_DECLARE_OPTIONAL(name);
/* These two macros expand to the parameter list and the argument list of a function's two variants. */
#define SYNC(parameters, arguments) parameters, arguments
#define ASYNC(parameters, arguments) \
    (const char *file, const char *function, unsigned line, UNPARENTHESIZE parameters, h5_id event_set_id), \
        (file, function, line, UNPARENTHESIZE arguments, event_set_id)
#define WRAP_OPERATION(name, ...) H5_WRAP_OPERATION(int, name, __VA_ARGS__)
#define WRAP_CHUNK_WRITE(name, parameters, arguments) \
    H5_WRAP(int, name, parameters, arguments, \
            drt_h5_count_chunk_transfer(&call, DLOG_WRITE, id, (int64_t)bytes))
#define WRAP_MULTI_TRANSFER(name, direction, parameters, arguments) \
    H5_WRAP(int, name, parameters, arguments, \
            drt_h5_count_transfers( \
                &call, direction, count, \
                &(struct drt_h5_transfer_ids){ids, type_ids, memory_space_ids, file_space_ids}, dxpl_id))

// clang-format off
#define SINGLE_DATASET(variant, buffer_type) \
    variant((h5_id id, h5_id type_id, h5_id memory_space_id, h5_id file_space_id, h5_id dxpl_id, buffer_type data), \
            (id, type_id, memory_space_id, file_space_id, dxpl_id, data))
#define MULTI_DATASET(variant, buffer_type) \
    variant((size_t count, h5_id *ids, h5_id *type_ids, h5_id *memory_space_ids, h5_id *file_space_ids, h5_id dxpl_id, buffer_type *data), \
            (count, ids, type_ids, memory_space_ids, file_space_ids, dxpl_id, data))

OPTIONAL(WRAP_CHUNK_WRITE, H5Dwrite_chunk,
    (h5_id id, h5_id dxpl_id, uint32_t filters, const h5_size *offset, size_t bytes, const void *data),
    (id, dxpl_id, filters, offset, bytes, data))
OPTIONAL(H5_WRAP_CHUNK_READ, H5Dread_chunk,
    (h5_id id, h5_id dxpl_id, const h5_size *offset, uint32_t *filters, void *data), (id, dxpl_id, offset, filters, data))
OPTIONAL(H5_WRAP_OBJECT_OPEN, H5Oopen_by_token, NULL, 0, (h5_id id, struct h5_token token), (id, token))

OPTIONAL(WRAP_MULTI_TRANSFER, H5Dread_multi,        DLOG_READ,  MULTI_DATASET(SYNC, void *))
OPTIONAL(WRAP_MULTI_TRANSFER, H5Dwrite_multi,       DLOG_WRITE, MULTI_DATASET(SYNC, const void *))
OPTIONAL(WRAP_MULTI_TRANSFER, H5Dread_multi_async,  DLOG_READ,  MULTI_DATASET(ASYNC, void *))
OPTIONAL(WRAP_MULTI_TRANSFER, H5Dwrite_multi_async, DLOG_WRITE, MULTI_DATASET(ASYNC, const void *))
OPTIONAL(H5_WRAP_TRANSFER,    H5Dread_async,        DLOG_READ,  SINGLE_DATASET(ASYNC, void *))
OPTIONAL(H5_WRAP_TRANSFER,    H5Dwrite_async,       DLOG_WRITE, SINGLE_DATASET(ASYNC, const void *))

OPTIONAL(H5_WRAP_FILE_OPEN, H5Fcreate_async,
    ASYNC((const char *name, unsigned flags, h5_id fcpl_id, h5_id fapl_id), (name, flags, fcpl_id, fapl_id)))
OPTIONAL(H5_WRAP_FILE_OPEN, H5Fopen_async, ASYNC((const char *name, unsigned flags, h5_id fapl_id), (name, flags, fapl_id)))
OPTIONAL(H5_WRAP_FILE_REOPEN, H5Freopen_async, ASYNC((h5_id id), (id)))

OPTIONAL(H5_WRAP_DATASET_CREATION, H5Dcreate_async, name, 0,
    ASYNC((h5_id id, const char *name, h5_id type_id, h5_id space_id, h5_id lcpl_id, h5_id dcpl_id, h5_id dapl_id),
          (id, name, type_id, space_id, lcpl_id, dcpl_id, dapl_id)))
OPTIONAL(H5_WRAP_OBJECT_OPEN, H5Dopen_async, name, 0, ASYNC((h5_id id, const char *name, h5_id dapl_id), (id, name, dapl_id)))
OPTIONAL(H5_WRAP_OBJECT_OPEN, H5Oopen_async, name, 0, ASYNC((h5_id id, const char *name, h5_id lapl_id), (id, name, lapl_id)))
OPTIONAL(H5_WRAP_OBJECT_OPEN, H5Oopen_by_idx_async, NULL, 0,
    ASYNC((h5_id id, const char *group_name, int index_type, int order, h5_size index, h5_id lapl_id),
          (id, group_name, index_type, order, index, lapl_id)))
OPTIONAL(H5_WRAP_OBJECT_OPEN, H5Gcreate_async, name, 0,
    ASYNC((h5_id id, const char *name, h5_id lcpl_id, h5_id gcpl_id, h5_id gapl_id), (id, name, lcpl_id, gcpl_id, gapl_id)))
OPTIONAL(H5_WRAP_OBJECT_OPEN, H5Gopen_async, name, 0, ASYNC((h5_id id, const char *name, h5_id gapl_id), (id, name, gapl_id)))
OPTIONAL(H5_WRAP_DESCRIPTION, H5Dget_space_async, ASYNC((h5_id id), (id)))

OPTIONAL(H5_WRAP_CLOSE, H5Gclose_async, ASYNC((h5_id id), (id)))
OPTIONAL(H5_WRAP_CLOSE, H5Fclose_async, ASYNC((h5_id id), (id)))
OPTIONAL(H5_WRAP_CLOSE, H5Dclose_async, ASYNC((h5_id id), (id)))
OPTIONAL(H5_WRAP_CLOSE, H5Oclose_async, ASYNC((h5_id id), (id)))

OPTIONAL(WRAP_OPERATION, H5Fflush_async,      H5_FLUSH_FILE,      ASYNC((h5_id id, unsigned scope), (id, scope)))
OPTIONAL(WRAP_OPERATION, H5Oflush_async,      H5_FLUSH_OBJECT,    ASYNC((h5_id id), (id)))
OPTIONAL(WRAP_OPERATION, H5Dset_extent_async, H5_RESIZE_DATASET,  ASYNC((h5_id id, const h5_size *sizes), (id, sizes)))
// clang-format on

/* `*buffer_size` is the capacity of `data` before the call, and the chunk's size after it. HDF5 reads nothing
 * if the chunk does not fit. */
H5_DEFINE_WRAPPER(int, H5Dread_chunk2,
                  (h5_id id, h5_id dxpl_id, const h5_size *offset, uint32_t *filters, void *data,
                   size_t *buffer_size),
                  (id, dxpl_id, offset, filters, data, buffer_size))
{
    unsigned library_index = drt_h5_get_called_index();
    struct drt_h5_call call = {&drt_h5_libraries[library_index]};
    bool is_counted = data && drt_is_readable(buffer_size, sizeof *buffer_size) && drt_h5_begin_call(&call);
    size_t capacity = is_counted ? *buffer_size : 0;
    int result = H5_REAL(library_index, H5Dread_chunk2)(id, dxpl_id, offset, filters, data, buffer_size);
    if (is_counted)
        drt_end_layer_call(&call.layer, DLOG_AT_HDF5);
    if (is_counted && result >= 0 && *buffer_size <= capacity)
        drt_h5_count_chunk_transfer(&call, DLOG_READ, id, (int64_t)*buffer_size);
    return result;
}
H5_DECLARE_OPTIONAL(H5Dread_chunk2);

/* A VOL connector calls this function with the library's lock held. */
H5_OBSERVE(h5_id, H5Iregister_future,
           (int type, const void *object, int (*realize)(void *, h5_id *), int (*discard)(void *)),
           (type, object, realize, discard), drt_h5_record_future_id(library, type))
H5_DECLARE_OPTIONAL(H5Iregister_future);
