#include "darshan-runtime/modules/pnetcdf/pnetcdf-objects.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/count/arrays.h"
#include "darshan-runtime/modules/pnetcdf/pnetcdf-queries.h"
#include "darshan-runtime/store/path-names.h"

#include <fcntl.h>

#ifdef DRT_STATIC
#define DECLARE_QUERY(type, name, parameters, reason) extern type drt_real_##name parameters __asm__(#name);
#else
#define DECLARE_QUERY(type, name, parameters, reason) DECLARE_LAZY_REAL(type, name, parameters);
#endif
NC_QUERIES(DECLARE_QUERY)

struct drt_handle_map drt_nc_objects;

struct drt_nc_object *drt_nc_add_file(int file_id, const char *path)
{
    int format = NC_FORMAT_BP;
    REAL(ncmpi_inq_format)(file_id, &format);
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return NULL;
    struct dlog_record *record = drt_pin_record(
        thread, DLOG_PNETCDF_FILE, drt_resolve_path(thread, AT_FDCWD, drt_skip_driver_prefix(path)));
    struct drt_nc_object *file =
        record ? drt_handle_map_add(&drt_nc_objects, thread->process, drt_nc_make_key(file_id, NC_FILE_ENTRY),
                                    sizeof *file)
               : NULL;
    if (file)
        *file = (struct drt_nc_object){record, drt_pin_related_record(thread, DLOG_LAYER_PNETCDF, record),
                                       .format = format};
    else
        drt_unpin_record(record);
    drt_end_counting(thread);
    return file;
}

bool drt_nc_query_file_bytes(int file_id, nc_offset totals[2])
{
    return REAL(ncmpi_inq_get_size)(file_id, &totals[DLOG_READ]) == NC_NOERR &&
           REAL(ncmpi_inq_put_size)(file_id, &totals[DLOG_WRITE]) == NC_NOERR;
}

nc_offset drt_nc_query_dimension_length(int file_id, int dimension_id)
{
    nc_offset length = 0;
    REAL(ncmpi_inq_dimlen)(file_id, dimension_id, &length);
    return length;
}

/* Sets `element_count`, and `record_dimension_id` if there is one. The caller has set `dimension_count`. */
static void query_variable_extent(int file_id, int format, int variable_id, struct drt_nc_object *variable)
{
    enum { MAX_STACK_IDS = 64 };
    size_t ids_size = variable->dimension_count * sizeof(int);
    int stack_ids[MAX_STACK_IDS], unlimited_id = -1;
    int *dimension_ids =
        variable->dimension_count <= MAX_STACK_IDS ? stack_ids : dlog_allocate_pages(ids_size);
    REAL(ncmpi_inq_unlimdim)(file_id, &unlimited_id);
    bool has_ids = dimension_ids && REAL(ncmpi_inq_vardimid)(file_id, variable_id, dimension_ids) == NC_NOERR;
    bool has_lengths = has_ids && format != NC_FORMAT_NETCDF4 && format != NC_FORMAT_NETCDF4_CLASSIC;
    variable->element_count = has_lengths || !variable->dimension_count ? 1 : -1;
    for (int i = 0; has_ids && i < variable->dimension_count; i++)
        if (dimension_ids[i] == unlimited_id)
            variable->record_dimension_id = unlimited_id;
        else if (has_lengths)
            variable->element_count *= drt_nc_query_dimension_length(file_id, dimension_ids[i]);
    if (dimension_ids && dimension_ids != stack_ids)
        munmap(dimension_ids, ids_size);
}

NOINLINE struct drt_nc_object *drt_nc_add_variable(int file_id, int variable_id)
{
    static const uint8_t type_sizes[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8}; /* bytes, indexed by nc_type */
    struct drt_nc_object *file = drt_nc_find_file(file_id), variable = {0};
    /* PnetCDF checks a name's length before it applies Unicode normalization, which can triple that length.
     */
    char name[3 * NC_MAX_NAME + 1] = "<unknown>";
    int type = 0;
    if (!file || variable_id < 0 ||
        (file->format != NC_FORMAT_BP &&
         REAL(ncmpi_inq_var)(file_id, variable_id, name, &type, &variable.dimension_count, NULL, NULL) !=
             NC_NOERR))
        return NULL;
    variable.element_size = type > 0 && (size_t)type < sizeof type_sizes ? type_sizes[type] : -1;
    variable.element_count = variable.record_dimension_id = -1;
    if (file->format != NC_FORMAT_BP)
        query_variable_extent(file_id, file->format, variable_id, &variable);
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return NULL;
    struct drt_nc_object *entry = drt_handle_map_add(&drt_nc_objects, thread->process,
                                                     drt_nc_make_key(file_id, variable_id), sizeof *entry);
    if (entry) {
        const struct dlog_record *file_record = file->record;
        variable.layer_record = file->layer_record; /* The file's entry owns this pin. */
        variable.record =
            file_record->is_aggregate
                ? drt_pin_related_record(thread, DLOG_PNETCDF_VAR, file_record)
                : drt_pin_array_record(thread, DLOG_PNETCDF_VAR, drt_get_record_name(file_record), name);
        dlog_word *counters = drt_get_counters(thread, variable.record);
        if (counters) {
            counters[PNETCDF_VAR_FILE_REC_ID].u = file_record->id;
            counters[PNETCDF_VAR_NDIMS].i = variable.dimension_count;
            counters[PNETCDF_VAR_NPOINTS].i = variable.element_count;
            counters[PNETCDF_VAR_DATATYPE_SIZE].i = variable.element_size;
            counters[PNETCDF_VAR_IS_RECORD_VAR].i = variable.record_dimension_id >= 0;
        }
        *entry = variable;
        file->variable_id_limit =
            variable_id < file->variable_id_limit ? file->variable_id_limit : variable_id + 1;
    }
    drt_end_counting(thread);
    return entry;
}

void drt_nc_remove_variable(int file_id, int variable_id)
{
    struct drt_nc_object *variable =
        variable_id < 0 ? NULL : drt_handle_map_find(&drt_nc_objects, drt_nc_make_key(file_id, variable_id));
    if (variable) {
        drt_unpin_record(variable->record);
        drt_handle_map_remove(variable);
    }
}
