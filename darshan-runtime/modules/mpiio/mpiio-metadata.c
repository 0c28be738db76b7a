/* Wrappers for the MPI-IO functions that transfer no data. */
#include "darshan-runtime/modules/mpiio/hints.h"
#include "darshan-runtime/modules/mpiio/mpiio-transfers.h"

DECLARE_LAZY_REAL(int, PMPI_Comm_size, (mpi_handle, int *));
DECLARE_LAZY_REAL(int, PMPI_Type_size_x, (mpi_handle, int64_t *));
DECLARE_LAZY_REAL(int, PMPI_Type_get_extent_x, (mpi_handle, int64_t *, int64_t *));
DECLARE_LAZY_REAL(int, PMPI_Type_get_true_extent_x, (mpi_handle, int64_t *, int64_t *));

enum { MODE_SEQUENTIAL = 256 }; /* MPI_MODE_SEQUENTIAL, in both Open MPI and MPICH */

/* The counters of the MPIIO record that a call updates. An index of 0 means that there is no such counter. */
struct counter_update {
    int call_counter, time_counter;
    int start_timestamp, end_timestamp;
    bool has_hints;
    int access_mode; /* 0 leaves MPIIO_MODE unchanged */
};

ALWAYS_INLINE void count_call(const struct drt_mpiio_records *records, const struct drt_layer_call *call,
                              struct counter_update update)
{
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return;
    struct dlog_shard *shard = drt_get_shard(thread, records->file_record);
    if (shard) {
        dlog_word *counters = shard->words;
        counters[update.call_counter].i += update.call_counter != 0;
        counters[MPIIO_HINTS].i += update.has_hints;
        counters[MPIIO_MODE].i = update.access_mode ?: counters[MPIIO_MODE].i;
        if (update.start_timestamp)
            drt_count_span(counters, update.start_timestamp, update.end_timestamp, update.time_counter,
                           call->span);
        else
            drt_count_time(counters, update.time_counter, call->span);
    }
    drt_count_layer_call(thread, records->layer_record, call);
    drt_add_call_to_totals(&thread->mpiio, call->span.end - call->span.start);
    drt_end_counting(thread);
}

static bool has_hints(mpi_handle info)
{
    return drt_mpi_normalize_handle(info) != drt_mpi.info_null;
}

static void count_open(const struct drt_layer_call *call, mpi_handle comm, const char *path, int access_mode,
                       mpi_handle info, mpi_handle handle)
{
    struct drt_mpiio_file *file = drt_mpiio_add_file(handle, path);
    int comm_size = 1;
    if (!file)
        return;
    REAL(PMPI_Comm_size)(comm, &comm_size);
    count_call(&file->records, call,
               (struct counter_update){comm_size == 1 ? MPIIO_INDEP_OPENS : MPIIO_COLL_OPENS,
                                       MPIIO_F_META_TIME, MPIIO_F_OPEN_START_TIMESTAMP,
                                       MPIIO_F_OPEN_END_TIMESTAMP, has_hints(info), access_mode});
    file->is_sequential = file->has_no_offsets = access_mode & MODE_SEQUENTIAL;
    if (drt_is_tracing_all_calls)
        drt_add_event_for_current_thread(
            file->records.file_record,
            DRT_EVENT_AT(MPIIO, OPEN,
                         drt_mpiio_convert_access_mode(access_mode) | (comm_size > 1) * DLOG_COLLECTIVE, -1,
                         comm_size),
            call->span);
    drt_mpiio_record_hints(file, handle, has_hints(info));
}

#define WRAP_OPEN(name, unused) \
    LAZY_WRAPPER(int, name, \
                 (mpi_handle comm, const char *path, int access_mode, mpi_handle info, mpi_handle *handle)) \
    { \
        struct drt_layer_call call; \
        if (!drt_mpi_detect_abi() || !drt_begin_layer_call(&call, DLOG_AT_MPIIO)) \
            return REAL(name)(comm, path, access_mode, info, handle); \
        int result = REAL(name)(comm, path, access_mode, info, handle); \
        drt_end_layer_call(&call, DLOG_AT_MPIIO); \
        if (result == MPI_SUCCESS) \
            count_open(&call, comm, path, access_mode, info, *handle); \
        return result; \
    }

/* The table entry is removed before the real call, because MPI can give the same handle to another thread as
 * soon as the file is closed. */
static int close_file(int (*real_close)(mpi_handle *), mpi_handle *handle)
{
    struct drt_mpiio_call call;
    if (!handle || !drt_mpiio_begin_call(&call, *handle))
        return real_close(handle);
    struct drt_mpiio_records records = call.file->records;
    drt_handle_map_remove(call.file);
    int result = real_close(handle);
    drt_end_layer_call(&call.layer, DLOG_AT_MPIIO);
    count_call(&records, &call.layer,
               (struct counter_update){0, MPIIO_F_META_TIME, MPIIO_F_CLOSE_START_TIMESTAMP,
                                       MPIIO_F_CLOSE_END_TIMESTAMP});
    if (drt_is_tracing_all_calls)
        drt_add_event_for_current_thread(records.file_record, DRT_EVENT(MPIIO, CLOSE, 0), call.layer.span);
    drt_mpiio_unpin_records(&records);
    return result;
}

#define WRAP_CLOSE(name, unused) \
    LAZY_WRAPPER(int, name, (mpi_handle * handle)) \
    { \
        return close_file(REAL(name), handle); \
    }

/* Returns the size of the longest transfer that is contiguous in a view with this filetype: INT64_MAX if the
 * filetype has no hole, its size if it has a hole only after its data, and otherwise -1. */
static int64_t query_max_contiguous_bytes(mpi_handle filetype)
{
    int64_t size = 0, lower_bound, extent = 0, true_extent = 0;
    /* MPI_BYTE has a fast path, because PnetCDF sets such a view before each small transfer. */
    if (drt_mpi_normalize_handle(filetype) == drt_mpi.byte ||
        drt_mpi_normalize_handle(filetype) == drt_mpi.datatype_null)
        return INT64_MAX;
    REAL(PMPI_Type_size_x)(filetype, &size);
    REAL(PMPI_Type_get_extent_x)(filetype, &lower_bound, &extent);
    REAL(PMPI_Type_get_true_extent_x)(filetype, &lower_bound, &true_extent);
    return size != true_extent ? -1 : size == extent ? INT64_MAX : size;
}

static void trace_call(const struct drt_mpiio_call *call, enum dlog_operation operation, int64_t offset,
                       int64_t size)
{
    if (drt_is_tracing_all_calls)
        drt_add_event_for_current_thread(
            call->file->records.file_record,
            (struct drt_event){DLOG_KIND(DLOG_AT_MPIIO, operation, 0), 0, offset, size}, call->layer.span);
}

static void update_view(struct drt_mpiio_call *call, mpi_handle handle, int64_t displacement,
                        mpi_handle etype, mpi_handle filetype)
{
    call->file->max_contiguous_bytes = query_max_contiguous_bytes(filetype);
    if (drt_is_tracing_transfers)
        drt_mpiio_trace_view(call->file, handle, displacement, etype, filetype, call->layer.span);
}

/* `parameters` and `arguments` follow the file handle, and so begin with a comma unless they are empty. */
#define WRAP_FILE_CALL(name, call_counter, time_counter, sets_hints, on_success, parameters, arguments) \
    LAZY_WRAPPER(int, name, (mpi_handle handle UNPARENTHESIZE parameters)) \
    { \
        struct drt_mpiio_call call; \
        if (!drt_mpiio_begin_call(&call, handle)) \
            return REAL(name)(handle UNPARENTHESIZE arguments); \
        int result = REAL(name)(handle UNPARENTHESIZE arguments); \
        drt_end_layer_call(&call.layer, DLOG_AT_MPIIO); \
        if (result != MPI_SUCCESS) \
            return result; \
        count_call(&call.file->records, &call.layer, \
                   (struct counter_update){call_counter, time_counter, 0, 0, sets_hints}); \
        if (sets_hints) \
            drt_mpiio_record_hints(call.file, handle, true); \
        on_success; \
        return result; \
    }

// clang-format off
WRAP_MPI_AND_PMPI(WRAP_OPEN, File_open, )
WRAP_MPI_AND_PMPI(WRAP_CLOSE, File_close, )
WRAP_MPI_AND_PMPI(WRAP_FILE_CALL, File_sync, MPIIO_SYNCS, MPIIO_F_WRITE_TIME, false,
    trace_call(&call, DLOG_OP_SYNC, -1, 0), (), ())
WRAP_MPI_AND_PMPI(WRAP_FILE_CALL, File_set_view, MPIIO_VIEWS, MPIIO_F_META_TIME, has_hints(info),
    update_view(&call, handle, displacement, etype, filetype),
    (, int64_t displacement, mpi_handle etype, mpi_handle filetype, const char *representation, mpi_handle info),
    (, displacement, etype, filetype, representation, info))
WRAP_MPI_AND_PMPI(WRAP_FILE_CALL, File_set_info, 0, MPIIO_F_META_TIME, has_hints(info),
    trace_call(&call, DLOG_OP_OTHER, -1, 0), (, mpi_handle info), (, info))
WRAP_MPI_AND_PMPI(WRAP_FILE_CALL, File_set_size, 0, MPIIO_F_META_TIME, false,
    trace_call(&call, DLOG_OP_TRUNCATE, size, 0), (, int64_t size), (, size))
WRAP_MPI_AND_PMPI(WRAP_FILE_CALL, File_preallocate, 0, MPIIO_F_META_TIME, false,
    trace_call(&call, DLOG_OP_ALLOCATE, 0, size), (, int64_t size), (, size))
WRAP_MPI_AND_PMPI(WRAP_FILE_CALL, File_get_size, 0, MPIIO_F_META_TIME, false,
    trace_call(&call, DLOG_OP_STAT, -1, 0), (, int64_t *size), (, size))
WRAP_MPI_AND_PMPI(WRAP_FILE_CALL, File_seek_shared, 0, MPIIO_F_META_TIME, false,
    trace_call(&call, DLOG_OP_SEEK, -1, 0), (, int64_t offset, int whence), (, offset, whence))
// clang-format on
