/* Wrappers for the PnetCDF functions that are not reads or writes of a variable. */
#include "darshan-runtime/count/arrays.h"
#include "darshan-runtime/count/trace-events.h"
#include "darshan-runtime/interpose/mpi-abi.h"
#include "darshan-runtime/modules/pnetcdf/pnetcdf-objects.h"

/* The counters of the PNETCDF_FILE record that a call updates. An index of 0 means that there is none. */
struct counter_update {
    int call_counter, time_counter;
    int start_timestamp, end_timestamp;
};

static struct drt_event make_trace_event(struct counter_update update)
{
    switch (update.start_timestamp) {
    case PNETCDF_FILE_F_OPEN_START_TIMESTAMP:
        return DRT_EVENT(PNETCDF, OPEN, (update.call_counter == PNETCDF_FILE_CREATES) * DLOG_CREATE);
    case PNETCDF_FILE_F_CLOSE_START_TIMESTAMP:
        return DRT_EVENT(PNETCDF, CLOSE, 0);
    case PNETCDF_FILE_F_WAIT_START_TIMESTAMP:
        return DRT_EVENT(PNETCDF, WAIT, (update.call_counter == PNETCDF_FILE_COLL_WAITS) * DLOG_COLLECTIVE);
    default:
        return update.call_counter == PNETCDF_FILE_SYNCS ? DRT_EVENT(PNETCDF, SYNC, 0)
                                                         : DRT_EVENT(PNETCDF, OTHER, 0);
    }
}

static void count_call(const struct drt_nc_object *file, const struct drt_layer_call *call,
                       struct counter_update update)
{
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return;
    dlog_word *counters = drt_get_counters(thread, file->record);
    if (counters) {
        counters[update.call_counter].i += update.call_counter != 0;
        if (update.start_timestamp)
            drt_count_span(counters, update.start_timestamp, update.end_timestamp, update.time_counter,
                           call->span);
        else
            drt_count_time(counters, update.time_counter, call->span);
    }
    drt_count_layer_call(thread, file->layer_record, call);
    DRT_TRACE(thread, file->record, make_trace_event(update), call->span);
    drt_end_counting(thread);
}

/* PnetCDF maintains a file's byte totals itself. They are queried after each wait, sync and mode change, not
 * only at the close, because the application may never close the file. */
static void count_file_bytes(struct drt_nc_object *file, int file_id)
{
    nc_offset totals[2];
    struct drt_thread *thread = drt_nc_query_file_bytes(file_id, totals) ? drt_begin_counting() : NULL;
    if (!thread)
        return;
    dlog_word *counters = drt_get_counters(thread, file->record);
    for (int direction = DLOG_READ; counters && direction <= DLOG_WRITE; direction++) {
        counters[PNETCDF_FILE_BYTES_READ + direction].i += totals[direction] - file->counted_bytes[direction];
        file->counted_bytes[direction] = totals[direction];
    }
    drt_end_counting(thread);
}

static void count_open(const struct drt_layer_call *call, const char *path, int file_id, int call_counter)
{
    const struct drt_nc_object *file = drt_nc_add_file(file_id, path);
    if (file)
        count_call(file, call,
                   (struct counter_update){call_counter, PNETCDF_FILE_F_META_TIME,
                                           PNETCDF_FILE_F_OPEN_START_TIMESTAMP,
                                           PNETCDF_FILE_F_OPEN_END_TIMESTAMP});
}

#define WRAP_OPEN(name, call_counter) \
    DECLARE_LAZY_REAL(int, name, (mpi_handle, const char *, int, mpi_handle, int *)); \
    DEFINE_LAZY_WRAPPER(int, name, \
                        (mpi_handle comm, const char *path, int mode, mpi_handle info, int *file_id)) \
    { \
        struct drt_layer_call call; \
        if (!drt_begin_layer_call(&call, DLOG_AT_PNETCDF)) \
            return REAL(name)(comm, path, mode, info, file_id); \
        int result = REAL(name)(comm, path, mode, info, file_id); \
        drt_end_layer_call(&call, DLOG_AT_PNETCDF); \
        if (result == NC_NOERR) \
            count_open(&call, path, *file_id, call_counter); \
        return result; \
    }

/* The table entries are removed before the real call, because PnetCDF can give the same id to another thread
 * as soon as the file is closed. PnetCDF releases the id even if the close fails. */
static int close_file(int (*real_close)(int), int file_id)
{
    struct drt_nc_object *entry = drt_nc_find_file(file_id);
    if (!entry)
        return real_close(file_id);
    count_file_bytes(entry, file_id);
    struct drt_nc_object file = *entry;
    for (int variable_id = 0; variable_id < file.variable_id_limit; variable_id++)
        drt_nc_remove_variable(file_id, variable_id);
    drt_handle_map_remove(entry);
    struct drt_layer_call call;
    bool is_counted = drt_begin_layer_call(&call, DLOG_AT_PNETCDF);
    int result = real_close(file_id);
    if (is_counted) {
        drt_end_layer_call(&call, DLOG_AT_PNETCDF);
        count_call(&file, &call,
                   (struct counter_update){0, PNETCDF_FILE_F_META_TIME, PNETCDF_FILE_F_CLOSE_START_TIMESTAMP,
                                           PNETCDF_FILE_F_CLOSE_END_TIMESTAMP});
    }
    drt_unpin_record(file.record);
    drt_unpin_record(file.layer_record);
    return result;
}

#define WRAP_CLOSE(name) \
    DECLARE_LAZY_REAL(int, name, (int)); \
    DEFINE_LAZY_WRAPPER(int, name, (int file_id)) \
    { \
        return close_file(REAL(name), file_id); \
    }

static void count_metadata_call(struct drt_nc_object *file, int file_id, const struct drt_layer_call *call,
                                int call_counter)
{
    count_call(file, call, (struct counter_update){call_counter, PNETCDF_FILE_F_META_TIME});
    count_file_bytes(file, file_id);
}

static void count_wait(struct drt_nc_object *file, int file_id, const struct drt_layer_call *call,
                       int call_counter)
{
    count_call(file, call,
               (struct counter_update){call_counter, PNETCDF_FILE_F_WAIT_TIME,
                                       PNETCDF_FILE_F_WAIT_START_TIMESTAMP,
                                       PNETCDF_FILE_F_WAIT_END_TIMESTAMP});
    count_file_bytes(file, file_id);
}

static void count_variable_open(const struct drt_layer_call *call, int file_id, int variable_id)
{
    const struct drt_nc_object *variable = drt_nc_find_or_add_variable(file_id, variable_id);
    struct drt_thread *thread = variable ? drt_begin_counting() : NULL;
    if (!thread)
        return;
    dlog_word *counters = drt_get_counters(thread, variable->record);
    if (counters) {
        counters[PNETCDF_VAR_OPENS].i++;
        drt_count_span(counters, PNETCDF_VAR_F_OPEN_START_TIMESTAMP, PNETCDF_VAR_F_OPEN_END_TIMESTAMP,
                       PNETCDF_VAR_F_META_TIME, call->span);
    }
    drt_count_layer_call(thread, variable->layer_record, call);
    DRT_TRACE(thread, variable->record ?: variable->layer_record, DRT_EVENT(PNETCDF, OPEN, 0), call->span);
    drt_end_counting(thread);
}

/* `parameters` and `arguments` follow the file id, and so begin with a comma unless they are empty. The
 * statement `after_call` can use the variables `file`, `file_id`, `call` and `result`. */
#define WRAP_FILE_CALL(name, after_call, parameters, arguments) \
    DECLARE_LAZY_REAL(int, name, (int file_id UNPARENTHESIZE parameters)); \
    DEFINE_LAZY_WRAPPER(int, name, (int file_id UNPARENTHESIZE parameters)) \
    { \
        struct drt_layer_call call; \
        struct drt_nc_object *file = drt_nc_find_file(file_id); \
        if (!file || !drt_begin_layer_call(&call, DLOG_AT_PNETCDF)) \
            return REAL(name)(file_id UNPARENTHESIZE arguments); \
        int result = REAL(name)(file_id UNPARENTHESIZE arguments); \
        drt_end_layer_call(&call, DLOG_AT_PNETCDF); \
        after_call; \
        return result; \
    }

#define WRAP_METADATA(name, call_counter, parameters, arguments) \
    WRAP_FILE_CALL(name, if (result == NC_NOERR) count_metadata_call(file, file_id, &call, call_counter), \
                   parameters, arguments)
#define WRAP_WAIT(name, call_counter) \
    WRAP_FILE_CALL( \
        name, \
        count_wait(file, file_id, &call, result == NC_NOERR ? (call_counter) : PNETCDF_FILE_WAIT_FAILURES), \
        (, int count, int *requests, int *statuses), (, count, requests, statuses))
#define WRAP_VARIABLE_OPEN(name, parameters, arguments) \
    WRAP_FILE_CALL(name, \
                   if (result == NC_NOERR && variable_id) count_variable_open(&call, file_id, *variable_id), \
                   parameters, arguments)

// clang-format off
WRAP_OPEN(ncmpi_create, PNETCDF_FILE_CREATES)
WRAP_OPEN(ncmpi_open,   PNETCDF_FILE_OPENS)
WRAP_CLOSE(ncmpi_close)
WRAP_CLOSE(ncmpi_abort)
WRAP_METADATA(ncmpi_redef,            PNETCDF_FILE_REDEFS, (), ())
WRAP_METADATA(ncmpi_sync,             PNETCDF_FILE_SYNCS,  (), ())
WRAP_METADATA(ncmpi_enddef,           0, (), ())
WRAP_METADATA(ncmpi__enddef,          0, (, nc_offset h_minfree, nc_offset v_align, nc_offset v_minfree, nc_offset r_align),
                                         (, h_minfree, v_align, v_minfree, r_align))
WRAP_METADATA(ncmpi_sync_numrecs,     0, (), ())
WRAP_METADATA(ncmpi_begin_indep_data, 0, (), ())
WRAP_METADATA(ncmpi_end_indep_data,   0, (), ())
WRAP_METADATA(ncmpi_fill_var_rec,     0, (, int variable_id, nc_offset record_index), (, variable_id, record_index))
WRAP_WAIT(ncmpi_wait,     PNETCDF_FILE_INDEP_WAITS)
WRAP_WAIT(ncmpi_wait_all, PNETCDF_FILE_COLL_WAITS)
WRAP_VARIABLE_OPEN(ncmpi_def_var,
    (, const char *name, int type, int dimension_count, const int *dimension_ids, int *variable_id),
    (, name, type, dimension_count, dimension_ids, variable_id))
WRAP_VARIABLE_OPEN(ncmpi_inq_varid, (, const char *name, int *variable_id), (, name, variable_id))
WRAP_FILE_CALL(ncmpi_rename_var,
    (drt_nc_remove_variable(file_id, variable_id), count_metadata_call(file, file_id, &call, 0)),
    (, int variable_id, const char *name), (, variable_id, name))
// clang-format on
