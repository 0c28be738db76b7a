#include "darshan-runtime/modules/mpiio/mpiio-transfers.h"
#include "darshan-runtime/modules/mpiio/requests.h"

#include <string.h>

DECLARE_LAZY_REAL(int, PMPI_Type_size_x, (mpi_handle, int64_t *));

static const struct dlog_counter_indices counter_indices = DLOG_MPIIO_INDICES;

/* MPICH keeps the cancellation flag inside the count field, and preserves it when it sets the count. The
 * sentinel therefore has the value of that bit that the application's status had. */
static uint64_t get_count_sentinel(const struct drt_mpiio_call *call)
{
    return call->saved_status_count | ~((uint64_t)1 << 32);
}

FLATTEN bool drt_mpiio_begin_call(struct drt_mpiio_call *call, mpi_handle handle)
{
    call->status = NULL;
    return (call->file = drt_mpiio_find_file(handle)) && drt_begin_layer_call(&call->layer, DLOG_AT_MPIIO);
}

/* Some code paths in the MPI libraries do not set the count of the status. To detect that, the count is
 * overwritten with a sentinel before the call. */
FLATTEN bool drt_mpiio_begin_call_with_status(struct drt_mpiio_call *call, mpi_handle handle, void *status)
{
    if ((!status && drt_mpi.status_ignore) || !drt_mpiio_begin_call(call, handle))
        return false;
    call->status =
        status == drt_mpi.status_ignore ? memset(&call->local_status, 0, sizeof call->local_status) : status;
    memcpy(&call->saved_status_count, drt_mpi_get_status_count_field(call->status), sizeof(uint64_t));
    memcpy(drt_mpi_get_status_count_field(call->status), &(uint64_t){get_count_sentinel(call)},
           sizeof(uint64_t));
    return true;
}

/* Returns the byte count in the call's status. If MPI did not set the count, restores the field's previous
 * value and returns -1. */
static int64_t read_reported_bytes(struct drt_mpiio_call *call)
{
    char *count_field = call->status ? drt_mpi_get_status_count_field(call->status) : NULL;
    if (count_field && memcmp(count_field, &(uint64_t){get_count_sentinel(call)}, sizeof(uint64_t)) != 0)
        return drt_mpi_get_status_bytes(call->status);
    if (count_field)
        memcpy(count_field, &call->saved_status_count, sizeof(uint64_t));
    return -1;
}

/* With a count of 0, some MPI libraries accept an invalid datatype, for which MPI_Type_size_x would raise an
 * error. */
static int64_t query_requested_bytes(const struct drt_mpiio_transfer_arguments *arguments)
{
    int64_t type_size = 0, bytes;
    if (arguments->count > 0 && drt_mpi_normalize_handle(arguments->datatype) != drt_mpi.datatype_null)
        REAL(PMPI_Type_size_x)(arguments->datatype, &type_size);
    return type_size > 0 && !__builtin_mul_overflow(type_size, arguments->count, &bytes) ? bytes : 0;
}

void drt_mpiio_attribute_call(struct drt_thread *thread, struct drt_mpiio_transfer *transfer,
                              const struct drt_layer_call *call)
{
    int64_t ticks = call->span.end - call->span.start;
    transfer->ticks += ticks;
    transfer->posix_ticks += call->posix.ticks;
    transfer->posix_bytes += call->posix.bytes[DLOG_READ] + call->posix.bytes[DLOG_WRITE];
    drt_count_layer_call(thread, transfer->records.layer_record, call);
    drt_add_call_to_totals(&thread->mpiio, ticks);
}

/* Bit 0 of the access level means collective, and bit 1 means non-contiguous. */
static void count_access_level(dlog_word *counters, const struct drt_mpiio_transfer *transfer, int64_t bytes)
{
    int level = transfer->is_collective + 2 * (bytes > transfer->max_contiguous_bytes);
    counters[LEVELS_CALLS_0 + level].i++;
    counters[LEVELS_BYTES_0 + level].i += bytes;
    counters[LEVELS_POSIX_BYTES_0 + level].i += transfer->posix_bytes;
    counters[LEVELS_F_TIME_0 + level].i += transfer->ticks;
    if (transfer->is_collective && transfer->ticks > transfer->posix_ticks)
        counters[LEVELS_F_EXCHANGE_TIME].i += transfer->ticks - transfer->posix_ticks;
}

void drt_mpiio_complete_transfer(struct drt_thread *thread, const struct drt_mpiio_transfer *transfer,
                                 int64_t reported_bytes, int64_t end_tick)
{
    const struct drt_mpiio_records *records = &transfer->records;
    int64_t bytes = reported_bytes >= 0 && reported_bytes < transfer->requested_bytes
                        ? reported_bytes
                        : transfer->requested_bytes;
    struct drt_span span = {transfer->start_tick, end_tick};
    struct dlog_shard *shard = drt_get_shard(thread, records->file_record);
    if (!shard)
        return;
    drt_count_bytes(&counter_indices, shard, transfer->direction, bytes);
    drt_count_transfer_time(&counter_indices, shard, transfer->direction, bytes, span, transfer->ticks);
    drt_add_to_heatmap(thread, DLOG_AT_MPIIO, transfer->direction, bytes, span);
    drt_count_frequency(thread, shard, DRT_TOP_SIZES, counter_indices.sizes, bytes);
    thread->mpiio.bytes[transfer->direction] += bytes;
    if (records->layer_record && (shard = drt_get_shard(thread, records->layer_record)))
        shard->words[LAYER_BYTES_READ + transfer->direction].i += bytes;
    if (records->levels_record && (shard = drt_get_shard(thread, records->levels_record)))
        count_access_level(shard->words, transfer, bytes);
}

static NOINLINE void trace_transfer(const struct drt_mpiio_call *call,
                                    const struct drt_mpiio_transfer_arguments *arguments, int error,
                                    int64_t reported_bytes)
{
    struct drt_event event = call->event;
    bool is_blocking = arguments->kind == DRT_INDEPENDENT || arguments->kind == DRT_COLLECTIVE;
    event.kind |= DLOG_KIND(0, arguments->direction,
                            arguments->is_collective * DLOG_COLLECTIVE | !is_blocking * DLOG_NONBLOCKING);
    event.error = error;
    event.size = error ? 0 : reported_bytes < 0 ? query_requested_bytes(arguments) : reported_bytes;
    if (event.kind & DLOG_KIND(0, 0, DLOG_SHARED_POINTER))
        event.offset =
            drt_mpiio_find_posix_offset(call->file->records.file_record, call->layer.span, event.size);
    drt_add_event_for_current_thread(call->file->records.file_record, event, call->layer.span);
}

FLATTEN int drt_mpiio_end_transfer_call(struct drt_mpiio_call *call, int result,
                                        struct drt_mpiio_transfer_arguments arguments)
{
    drt_end_layer_call(&call->layer, DLOG_AT_MPIIO);
    int64_t reported_bytes = read_reported_bytes(call);
    if (drt_is_tracing_transfers)
        trace_transfer(call, &arguments, result, reported_bytes);
    if (result != MPI_SUCCESS)
        return result;
    struct drt_mpiio_file *file = call->file;
    struct drt_mpiio_transfer transfer = {file->records,
                                          arguments.direction,
                                          arguments.is_collective,
                                          file->max_contiguous_bytes,
                                          reported_bytes < 0 ? query_requested_bytes(&arguments)
                                                             : reported_bytes,
                                          call->layer.span.start};
    struct drt_thread *thread = drt_begin_counting();
    if (!thread)
        return result;
    struct dlog_shard *shard = drt_get_shard(thread, file->records.file_record);
    if (shard)
        shard->words[arguments.kind + arguments.direction].i++;
    drt_mpiio_attribute_call(thread, &transfer, &call->layer);
    if (arguments.kind == DRT_SPLIT) {
        file->split_transfer = transfer;
    } else if (arguments.request && drt_mpi_get_handle(arguments.request, 0) != drt_mpi.request_null) {
        drt_mpiio_pin_records(&transfer.records);
        drt_mpiio_add_request(thread, drt_mpi_get_handle(arguments.request, 0), &transfer);
    } else {
        drt_mpiio_complete_transfer(thread, &transfer, -1, call->layer.span.end);
    }
    drt_end_counting(thread);
    return result;
}

int drt_mpiio_end_split_call(struct drt_mpiio_call *call, int result)
{
    drt_end_layer_call(&call->layer, DLOG_AT_MPIIO);
    struct drt_mpiio_transfer *transfer = &call->file->split_transfer;
    int64_t reported_bytes = read_reported_bytes(call);
    struct drt_thread *thread =
        result == MPI_SUCCESS && transfer->records.file_record ? drt_begin_counting() : NULL;
    if (thread) {
        drt_mpiio_attribute_call(thread, transfer, &call->layer);
        drt_mpiio_complete_transfer(thread, transfer, reported_bytes, call->layer.span.end);
        DRT_TRACE(thread, transfer->records.file_record, DRT_EVENT(MPIIO, WAIT, DLOG_COLLECTIVE),
                  call->layer.span);
        transfer->records.file_record = NULL;
        drt_end_counting(thread);
    }
    return result;
}
