/* The table of open PnetCDF files and of their variables. A variable id is unique only within its file, so
 * the key combines both ids. */
#ifndef DARSHAN_RUNTIME_MODULES_PNETCDF_PNETCDF_OBJECTS_H
#define DARSHAN_RUNTIME_MODULES_PNETCDF_PNETCDF_OBJECTS_H

#include "darshan-log/state-file/disk-layout.h"
#include "darshan-runtime/modules/pnetcdf/pnetcdf-abi.h"
#include "darshan-runtime/store/handle-map.h"

/* An open file or a variable. Each record is pinned, or null if it is not recorded. */
struct drt_nc_object {
    struct dlog_record *record, *layer_record;
    union {
        struct {                   /* members of a file's entry */
            int variable_id_limit; /* exclusive upper bound of the ids of the file's variables in the table */
            int format;
            nc_offset counted_bytes[2]; /* the library's totals, by direction, when they were last counted */
        };
        struct {                   /* members of a variable's entry */
            int64_t element_size;  /* -1 if unknown */
            int64_t element_count; /* the number of elements, excluding the record dimension, or -1 */
            int dimension_count;
            int record_dimension_id; /* -1 if the variable has no record dimension */
        };
    };
};

extern struct drt_handle_map drt_nc_objects HIDDEN;

/* The variable id in the key of a file's own entry. */
enum { NC_FILE_ENTRY = -1 };

static inline uint64_t drt_nc_make_key(int file_id, int variable_id)
{
    return ((uint64_t)(uint32_t)file_id + 1) << 32 | (uint32_t)variable_id;
}

static inline struct drt_nc_object *drt_nc_find_file(int file_id)
{
    return drt_handle_map_find(&drt_nc_objects, drt_nc_make_key(file_id, NC_FILE_ENTRY));
}

/* Both add an entry and pin its records. They return null if the object is not recorded. */
struct drt_nc_object *drt_nc_add_file(int file_id, const char *path);
struct drt_nc_object *drt_nc_add_variable(int file_id, int variable_id);

/* Entries are added on first use, because an application can use variable ids without having obtained them
 * from ncmpi_def_var or ncmpi_inq_varid. */
ALWAYS_INLINE const struct drt_nc_object *drt_nc_find_or_add_variable(int file_id, int variable_id)
{
    if (variable_id < 0)
        return NULL;
    return drt_handle_map_find(&drt_nc_objects, drt_nc_make_key(file_id, variable_id))
               ?: drt_nc_add_variable(file_id, variable_id);
}

void drt_nc_remove_variable(int file_id, int variable_id);

/* Gets the bytes that the library has read from and written to the file, by direction. */
bool drt_nc_query_file_bytes(int file_id, nc_offset totals[2]);

/* Returns the current length of a dimension, or 0 on error. The variable's `element_count` must be known. */
nc_offset drt_nc_query_dimension_length(int file_id, int dimension_id);

#endif
