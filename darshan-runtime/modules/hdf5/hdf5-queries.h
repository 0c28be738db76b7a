/* The table of the HDF5 functions that this module calls on its own account. Each row states why the call has
 * no side effect and a bounded cost. The reasons follow from HDF5's source, from 1.10.0 to 2.3.1.
 *
 * The public functions that describe a file or dataset do not qualify, and all of them run the callbacks of
 * a VOL connector:
 *
 *     H5Dget_space         opens the sources of a virtual dataset and resizes it; consumes an id
 *     H5Dget_type          copies every member, and reopens a committed datatype; consumes an id
 *     H5Dget_create_plist  copies every virtual mapping, reads the object header and the fill value's heap
 *     H5Iget_name          searches the whole file if the object has no stored path
 *     H5Pget_fapl_mpio     reports an error for any other driver
 *     H5get_libversion     initializes the library */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_HDF5_QUERIES_H
#define DARSHAN_RUNTIME_MODULES_HDF5_HDF5_QUERIES_H

#include "darshan-runtime/modules/hdf5/hdf5-private-abi.h"

#include <sys/types.h>

// clang-format off
/* Each public function except H5Eget_num clears the error stack, so drt_h5_may_query must have returned true. Each
 * receives only ids that the application's call has just accepted or returned, so it cannot fail. */
#define H5_PUBLIC_QUERIES(X) \
    X(ssize_t,        H5Eget_num,                   (h5_id), \
      "reads the depth of the default error stack, without clearing it") \
    X(int,            H5Iis_valid,                  (h5_id), \
      "looks up an id in a hash table; an unknown id is not an error") \
    X(size_t,         H5Tget_size,                  (h5_id), "reads a field of the datatype") \
    X(int,            H5Sget_select_type,           (h5_id), "reads a field of the selection") \
    X(h5_signed_size, H5Sget_select_npoints,        (h5_id), "reads a field of the selection") \
    X(int,            H5Sget_simple_extent_ndims,   (h5_id), "reads a field of the extent") \
    X(h5_signed_size, H5Sget_simple_extent_npoints, (h5_id), "reads a field of the extent") \
    X(int,            H5Sis_regular_hyperslab,      (h5_id), \
      "reads a flag; if that is not set yet, it visits the spans that the transfer has just visited") \
    X(int,            H5Sget_regular_hyperslab,     (h5_id, h5_size *, h5_size *, h5_size *, h5_size *), \
      "copies at most 32 dimensions; called only for a regular hyperslab") \
    X(int,            H5Pget_dxpl_mpio,             (h5_id, unsigned *), \
      "reads a property without callbacks; called only for an MPI file, whose driver is initialized") \
    X(int,            H5Dget_chunk_storage_size,    (h5_id, const h5_size *, h5_size *), \
      "finds the chunk that was just read in the dataset's cache of the last look-up; called only for a " \
      "native dataset that is not writable through MPI, because that disables the cache")

/* HDF5 exports these functions for its own tools and tests. They do not touch the error stack, and they take no
 * lock, so the caller holds the library's. */
#define H5_PRIVATE_QUERIES(X) \
    X(const void *,   H5I_object,                    (h5_id), \
      "looks up an id in a hash table; not called once a future id exists, which it would wait for") \
    X(const struct h5_connector_object *, H5VL_vol_object, (h5_id), \
      "the same look-up, for a valid id; runs no callback of the connector") \
    X(int,            H5G_loc,                       (h5_id, struct h5_location *), \
      "returns pointers into the object; called only for a native object other than a file") \
    X(const char *,   H5RS_get_str,                  (const void *), "reads a field of the string") \
    X(const char *,   H5F_get_open_name,             (const void *), "reads a field of the file") \
    X(unsigned,       H5F_get_intent,                (const void *), "reads a field of the file") \
    X(bool,           H5F_has_feature,               (const void *, unsigned), "reads a field of the file") \
    X(size_t,         H5T_get_size,                  (const void *), "reads a field of the datatype") \
    X(int,            H5S_get_simple_extent_ndims,   (const void *), "reads a field of the extent") \
    X(h5_signed_size, H5S_get_simple_extent_npoints, (const void *), "reads a field of the extent") \
    X(int,            H5S_get_select_type,           (const void *), "reads a field of the selection") \
    X(h5_signed_size, H5S_get_select_npoints,        (const void *), "reads a field of the selection") \
    X(int,            H5S_select_is_regular,         (const void *), "the body of H5Sis_regular_hyperslab") \
    X(int,            H5P_peek,                      (const void *, const char *, void *), \
      "copies one property's value, without callbacks")

/* Only a thread-safe build has these functions: the first pair in version 1, and the second in version 2. */
#define H5_LOCK_FUNCTIONS(X) \
    X(int, H5TS_mutex_lock,   (void *),     "takes the recursive lock that every public function takes") \
    X(int, H5TS_mutex_unlock, (void *),     "releases that lock") \
    X(int, H5TS_api_lock,     (unsigned *), "takes the lock, or sets its argument if a callback's caller holds it") \
    X(int, H5TS_api_unlock,   (void),       "releases that lock")
// clang-format on

#define H5_QUERIES(X) H5_PUBLIC_QUERIES(X) H5_PRIVATE_QUERIES(X) H5_LOCK_FUNCTIONS(X)

/* The variables that this module uses. H5_g starts with the lock of a thread-safe version 1. The address of
 * H5TS_rw_wrlock only reveals the experimental kind of lock of version 1.12, which is not supported. */
#define H5_VARIABLES(X) X(H5_lib_vers_info_g) X(H5_g) X(H5TS_rw_wrlock)

#define H5_DECLARE_QUERY_MEMBER(type, name, parameters, reason) type(*name) parameters;
#define H5_DECLARE_VARIABLE_MEMBER(name) void *name;

/* The addresses in one library. Each is null if the library lacks the symbol. */
struct drt_h5_symbols {
    H5_QUERIES(H5_DECLARE_QUERY_MEMBER)
    H5_VARIABLES(H5_DECLARE_VARIABLE_MEMBER)
};

#endif
