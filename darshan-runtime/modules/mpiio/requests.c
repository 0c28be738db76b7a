/* The time of a non-blocking transfer is that of the call that started it, plus an equal fraction of each
 * wait or test call that received its request. While no MPI-IO request is pending, the wrapper of a wait or
 * test call only tests a counter and jumps to the real function. */
#include "darshan-runtime/modules/mpiio/requests.h"
#include "darshan-runtime/modules/mpiio/mpiio-transfers.h"
#include "darshan-runtime/process/module.h"

#include <string.h>

static struct drt_handle_map pending_transfers;
static _Atomic int pending_count;

static void reset_pending_count(void)
{
    pending_count = 0;
}

const struct drt_module drt_mpiio_module = {.on_fork = reset_pending_count};

static void complete_request(struct drt_thread *thread, const struct drt_mpiio_transfer *transfer,
                             int64_t reported_bytes, int64_t end_tick)
{
    drt_mpiio_complete_transfer(thread, transfer, reported_bytes, end_tick);
    drt_mpiio_unpin_records(&transfer->records);
}

NOINLINE void drt_mpiio_add_request(struct drt_thread *thread, mpi_handle request,
                                    const struct drt_mpiio_transfer *transfer)
{
    struct drt_mpiio_transfer *entry =
        drt_handle_map_add(&pending_transfers, thread->process, request, sizeof *entry);
    if (entry) {
        *entry = *transfer;
        pending_count++;
    } else {
        complete_request(thread, transfer, -1, drt_read_ticks());
    }
}

/* How a wait or test function fills in its status array. */
enum status_layout { STATUS_NONE, STATUS_SINGLE, STATUS_PER_REQUEST, STATUS_PER_COMPLETION };

/* An MPI-IO request among the arguments of a wait or test call. */
struct io_request {
    int index; /* index in the call's array of requests */
    mpi_handle handle;
    struct drt_mpiio_transfer transfer;
};

enum { INLINE_REQUEST_COUNT = 8 };

struct wait_call {
    struct drt_layer_call layer;
    const void *requests;
    /* The status array for the real call: the application's, or the wrapper's if the application passed
     * MPI_STATUSES_IGNORE. */
    void *statuses;
    int io_request_count;
    struct io_request *io_requests;
    struct dlog_buffer overflow_buffer; /* replaces the two arrays below when they are too small */
    struct io_request inline_requests[INLINE_REQUEST_COUNT];
    mpi_status inline_statuses[INLINE_REQUEST_COUNT];
};

static struct drt_mpiio_transfer *find_pending_transfer(const void *requests, int index)
{
    return drt_handle_map_find(&pending_transfers, drt_mpi_get_handle(requests, index));
}

/* Returns false if the call must be forwarded without being counted. The transfers are removed from the table
 * for the duration of the call, because MPI can give the handle of a completed request to another thread. */
static NOINLINE bool begin_wait_call(struct wait_call *call, int request_count, const void *requests,
                                     void *statuses, int status_count)
{
    int match_count = 0;
    for (int i = 0; requests && i < request_count; i++)
        match_count += find_pending_transfer(requests, i) != NULL;
    if (!match_count || drt_is_inside_layer(DLOG_AT_MPIIO))
        return false;
    call->overflow_buffer = (struct dlog_buffer){0};
    call->io_requests =
        request_count <= INLINE_REQUEST_COUNT
            ? call->inline_requests
            : dlog_buffer_extend(&call->overflow_buffer, match_count * sizeof *call->io_requests +
                                                             request_count * sizeof(mpi_status));
    if (!call->io_requests || !drt_begin_layer_call(&call->layer, DLOG_AT_MPIIO)) {
        dlog_buffer_free(&call->overflow_buffer);
        return false;
    }
    call->requests = requests;
    call->statuses = statuses;
    if (statuses == drt_mpi.status_ignore)
        call->statuses = memset(request_count <= INLINE_REQUEST_COUNT ? (void *)call->inline_statuses
                                                                      : call->io_requests + match_count,
                                0, status_count * sizeof(mpi_status));
    call->io_request_count = 0;
    for (int i = 0; i < request_count && call->io_request_count < match_count; i++) {
        struct drt_mpiio_transfer *transfer = find_pending_transfer(requests, i);
        if (transfer) {
            call->io_requests[call->io_request_count++] =
                (struct io_request){i, drt_mpi_get_handle(requests, i), *transfer};
            drt_handle_map_remove(transfer);
            pending_count--;
        }
    }
    return true;
}

/* Divides `total` into `part_count` integers that add up to it, and returns the one with `index`. */
static int64_t split_value(int64_t total, int index, int part_count)
{
    return total / part_count + (index < total % part_count);
}

static struct drt_layer_call split_call(const struct drt_layer_call *call, int index, int part_count)
{
    const struct drt_layer_totals *posix = &call->posix;
    return (struct drt_layer_call){
        .span = {0, split_value(call->span.end - call->span.start, index, part_count)},
        .posix = {split_value(posix->calls, index, part_count),
                  {split_value(posix->bytes[0], index, part_count),
                   split_value(posix->bytes[1], index, part_count)},
                  split_value(posix->ticks, index, part_count)},
    };
}

/* Returns the index of the status of a completed request, or -1 if the call returned none for it. */
static int find_status_index(enum status_layout layout, int request_index, const int *completed_count,
                             const int *indices)
{
    for (int i = 0; layout == STATUS_PER_COMPLETION && i < *completed_count; i++)
        if (indices[i] == request_index)
            return i;
    return layout == STATUS_SINGLE ? 0 : layout == STATUS_PER_REQUEST ? request_index : -1;
}

static int end_wait_call(struct wait_call *call, int result, enum status_layout layout,
                         const int *completed_count, const int *indices)
{
    drt_end_layer_call(&call->layer, DLOG_AT_MPIIO);
    struct drt_thread *thread = drt_begin_counting();
    for (int i = 0; thread && i < call->io_request_count; i++) {
        struct io_request *request = &call->io_requests[i];
        struct drt_layer_call fraction = split_call(&call->layer, i, call->io_request_count);
        drt_mpiio_attribute_call(thread, &request->transfer, &fraction);
        /* MPI replaces the handle of a completed request with MPI_REQUEST_NULL. */
        if (drt_mpi_get_handle(call->requests, request->index) == request->handle) {
            drt_mpiio_add_request(thread, request->handle, &request->transfer);
            continue;
        }
        DRT_TRACE(thread, request->transfer.records.file_record, DRT_EVENT(MPIIO, WAIT, 0), call->layer.span);
        int status_index = find_status_index(layout, request->index, completed_count, indices);
        complete_request(thread, &request->transfer,
                         status_index < 0 ? -1
                                          : drt_mpi_get_status_bytes((char *)call->statuses +
                                                                     status_index * drt_mpi.status_size),
                         call->layer.span.end);
    }
    if (thread)
        drt_end_counting(thread);
    dlog_buffer_free(&call->overflow_buffer);
    return result;
}

/* `parameters` must use the names `requests` and `statuses`. */
#define WRAP_WAIT(name, layout, request_count, completed_count, indices, parameters, arguments) \
    DECLARE_LAZY_REAL(int, name, parameters); \
    static NOINLINE int count_##name parameters \
    { \
        struct wait_call call; \
        if (!begin_wait_call(&call, request_count, requests, statuses, \
                             (layout) == STATUS_SINGLE ? 1 : (request_count))) \
            return REAL(name) arguments; \
        statuses = call.statuses; \
        return end_wait_call(&call, REAL(name) arguments, layout, completed_count, indices); \
    } \
    DEFINE_LAZY_WRAPPER(int, name, parameters) \
    { \
        if (likely(REAL_IS_RESOLVED(name) && !atomic_load_explicit(&pending_count, memory_order_relaxed))) \
            return REAL(name) arguments; \
        return count_##name arguments; \
    }

/* A freed request never has a status, so its transfer is counted with the requested size. */
#define WRAP_REQUEST_FREE(name, unused) \
    LAZY_WRAPPER(int, name, (void *request)) \
    { \
        struct wait_call call; \
        return pending_count && begin_wait_call(&call, 1, request, NULL, 0) \
                   ? end_wait_call(&call, REAL(name)(request), STATUS_NONE, NULL, NULL) \
                   : REAL(name)(request); \
    }

// clang-format off
WRAP_MPI_AND_PMPI(WRAP_WAIT, Wait, STATUS_SINGLE, 1, NULL, NULL,
    (void *requests, void *statuses), (requests, statuses))
WRAP_MPI_AND_PMPI(WRAP_WAIT, Test, STATUS_SINGLE, 1, NULL, NULL,
    (void *requests, int *flag, void *statuses), (requests, flag, statuses))
WRAP_MPI_AND_PMPI(WRAP_WAIT, Waitany, STATUS_SINGLE, count, NULL, NULL,
    (int count, void *requests, int *index, void *statuses), (count, requests, index, statuses))
WRAP_MPI_AND_PMPI(WRAP_WAIT, Testany, STATUS_SINGLE, count, NULL, NULL,
    (int count, void *requests, int *index, int *flag, void *statuses), (count, requests, index, flag, statuses))
WRAP_MPI_AND_PMPI(WRAP_WAIT, Waitall, STATUS_PER_REQUEST, count, NULL, NULL,
    (int count, void *requests, void *statuses), (count, requests, statuses))
WRAP_MPI_AND_PMPI(WRAP_WAIT, Testall, STATUS_PER_REQUEST, count, NULL, NULL,
    (int count, void *requests, int *flag, void *statuses), (count, requests, flag, statuses))
WRAP_MPI_AND_PMPI(WRAP_WAIT, Waitsome, STATUS_PER_COMPLETION, count, completed_count, indices,
    (int count, void *requests, int *completed_count, int *indices, void *statuses),
    (count, requests, completed_count, indices, statuses))
WRAP_MPI_AND_PMPI(WRAP_WAIT, Testsome, STATUS_PER_COMPLETION, count, completed_count, indices,
    (int count, void *requests, int *completed_count, int *indices, void *statuses),
    (count, requests, completed_count, indices, statuses))
WRAP_MPI_AND_PMPI(WRAP_REQUEST_FREE, Request_free, )
// clang-format on
