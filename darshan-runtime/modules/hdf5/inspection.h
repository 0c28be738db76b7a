/* Reads the names and the dimensions of an open object from HDF5's own memory, because the public functions
 * that return them have side effects (see hdf5-queries.h).
 *
 * An object is opaque if it belongs to a VOL connector other than the native one, or if the layout of the
 * library's structures is not known. Only the arguments and results of the application's calls describe it.
 */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_INSPECTION_H
#define DARSHAN_RUNTIME_MODULES_HDF5_INSPECTION_H

#include "darshan-runtime/count/arrays.h"
#include "darshan-runtime/modules/hdf5/library.h"

/* An interval in which the thread is counting, and no other thread can change the library's objects. */
struct drt_h5_inspection {
    struct drt_h5_library *library;
    struct drt_thread *thread;
    bool is_inspectable, holds_lock;
};

/* Includes drt_begin_counting, and returns false if that fails. drt_h5_end_inspection is then not called. */
bool drt_h5_begin_inspection(struct drt_h5_inspection *inspection, struct drt_h5_library *library);
void drt_h5_end_inspection(const struct drt_h5_inspection *inspection);

/* The pointers are valid until the inspection ends. Every member is 0 for an opaque object. */
struct drt_h5_object_info {
    const char *file_name; /* the name that the file was opened with, which can be relative */
    const char *path;      /* null if HDF5 has stored none */
    uint64_t address;      /* the offset of the object header in the file */
    bool uses_mpiio, is_writable;
    const struct h5_shared_dataset *dataset; /* null for other types of object */
};

/* `id` is a file, group, dataset, attribute or committed datatype, or is not a valid id. */
struct drt_h5_object_info drt_h5_inspect_object(const struct drt_h5_inspection *inspection, h5_id id);

/* A value is -1 if it is unknown. */
struct drt_h5_dataset_info {
    int64_t element_size, element_count, dimension_count;
    int64_t chunk_sizes[DRT_SHAPE_DIMENSIONS]; /* in reverse order; 0 for a dimension that is not chunked */
    bool is_resizable;
};

struct drt_h5_dataset_info drt_h5_inspect_dataset(const struct drt_h5_inspection *inspection,
                                                  const struct drt_h5_object_info *object);

/* Returns the current number of elements of the dataset `id`, or -1 if it is opaque. */
int64_t drt_h5_inspect_element_count(struct drt_h5_library *library, h5_id id);

struct drt_h5_selection_info {
    int type;              /* an H5_SELECTION_* value, or 0 */
    int64_t element_count; /* -1 if unknown */
    bool is_regular_hyperslab;
};

/* Describes the selection in `space_id`, which a transfer has just accepted. */
struct drt_h5_selection_info drt_h5_inspect_selection(struct drt_h5_library *library, h5_id space_id);

/* Returns whether `dxpl_id`, which a transfer in an MPI file has just accepted, requests collective I/O. */
bool drt_h5_is_collective_transfer(struct drt_h5_library *library, h5_id dxpl_id);

#endif
