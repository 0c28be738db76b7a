/* The leading members of the private structures of HDF5 that inspection.c reads. They were compared with the
 * source of every release from 1.10.0 to 2.3.1, and library.c enables inspection only for those series.
 * darshan-test/mpi/test_hdf5.py checks the values that are read through them. */
#ifndef DARSHAN_RUNTIME_MODULES_HDF5_HDF5_PRIVATE_ABI_H
#define DARSHAN_RUNTIME_MODULES_HDF5_HDF5_PRIVATE_ABI_H

#include "darshan-runtime/modules/hdf5/hdf5-abi.h"

#include <stdbool.h>
#include <stddef.h>

/* H5VL_object_t, from version 1.12 on. */
struct h5_connector_object {
    const void *object;
    const struct h5_connector {
        const struct h5_connector_class {
            unsigned version;
            int value;
        } * class;
    } * connector;
};

/* H5O_loc_t */
struct h5_object_address {
    const void *file;
    uint64_t address; /* the offset of the object header in the file */
    bool holds_file;
};

/* H5G_name_t. The strings are null if the object was not reached by name, or has been unlinked. */
struct h5_object_path {
    const void *full_path, *user_path;
    unsigned hidden_count;
};

/* H5G_loc_t */
struct h5_location {
    const struct h5_object_address *address;
    const struct h5_object_path *path;
};

/* H5O_shared_t */
struct h5_message_header {
    unsigned type;
    void *file;
    unsigned message_type;
    uint64_t location[2];
};

/* H5D_dcpl_cache_t, followed by H5O_layout_t. */
struct h5_dataset_storage {
    struct {
        struct h5_message_header header;
        unsigned version;
        void *type, *size, *buffer;
        int allocation_time, fill_time;
        bool is_defined;
    } fill_value;
    struct {
        struct h5_message_header header;
        unsigned version;
        size_t capacity, count;
        void *filters;
    } pipeline;
    struct {
        uint64_t heap_address;
        size_t capacity, count;
        void *files;
    } external_files;
    int layout;
    unsigned layout_version;
    const void *layout_operations;
    int chunk_index_type;
    uint8_t chunk_flags;
    unsigned chunk_dimension_count;
    /* Version 2 has 64-bit sizes instead, at the next multiple of 8 bytes. */
    uint32_t chunk_sizes[H5_MAX_DIMENSIONS + 1];
};

/* H5D_t, and H5D_shared_t. */
struct h5_dataset {
    struct h5_object_address address;
    struct h5_object_path path;
    const struct h5_shared_dataset {
        size_t open_count;
        bool is_closing;
        h5_id type_id;
        const void *type, *space;
        /* One id before version 1.10.6, and two since. A struct h5_dataset_storage follows them. */
        h5_id property_list_ids[];
    } * shared;
};

#endif
