/* The state of one HDF5 library. A process can load several HDF5 libraries, and they issue the same ids. A
 * forked child inherits this state. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_LIBRARY_H
#define DARSHAN_RUNTIME_MODULES_HDF5_LIBRARY_H

#include "darshan-runtime/interpose/attributes.h"
#include "darshan-runtime/modules/hdf5/hdf5-queries.h"

#include <stdatomic.h>

enum drt_h5_status { H5_STATUS_UNCHECKED, H5_STATUS_COUNTED, H5_STATUS_FORWARDED };

#define H5_MAKE_VERSION(major, minor, release) ((major) << 16 | (minor) << 8 | (release))

struct drt_h5_library {
    _Atomic enum drt_h5_status status;
    unsigned version;
    /* XORed into each id, to distinguish it from the ids of other libraries and from the ids that this
     * library issued before an H5close. */
    _Atomic uint64_t id_salt;
    _Atomic bool is_inspectable;       /* Its private structures can be read: see inspection.h. */
    _Atomic bool has_opaque_files;     /* It has opened a file that could not be inspected. */
    _Atomic bool has_future_arguments; /* A dataspace or datatype can be a future id. */
    _Atomic unsigned resize_count;     /* calls that may have changed the extent of an opaque dataset */
    struct drt_h5_symbols symbols;
};

/* Initializes `library` from `symbols`, without calling HDF5. Returns false, and leaves `library` unchanged,
 * if the version is not supported. */
bool drt_h5_init_library(struct drt_h5_library *library, const struct drt_h5_symbols *symbols);

/* Sets `status` if it is H5_STATUS_UNCHECKED. Returns whether it is H5_STATUS_COUNTED. */
bool drt_h5_check_status(struct drt_h5_library *library);

ALWAYS_INLINE bool drt_h5_is_counted(struct drt_h5_library *library)
{
    return likely(library->status == H5_STATUS_COUNTED) || drt_h5_check_status(library);
}

/* Returns whether the functions of H5_PUBLIC_QUERIES may be called, after an application's call that
 * succeeded. Such a call can leave entries on the error stack, which those functions would clear. */
static inline bool drt_h5_may_query(const struct drt_h5_library *library)
{
    return !library->has_future_arguments && library->symbols.H5Eget_num(H5_DEFAULT) == 0;
}

/* Called when a VOL connector has registered a future id of the H5_ID_* type `id_type`. Any look-up of such
 * an id waits for the asynchronous operation that produces the object. */
void drt_h5_record_future_id(struct drt_h5_library *library, int id_type);

/* Changes `id_salt`, so that no existing table entry matches the library's ids. This is necessary because
 * HDF5 issues the same ids again after H5close. */
void drt_h5_invalidate_ids(struct drt_h5_library *library);

#endif
