/* Times the MPI-IO calls on an open file, and counts reads and writes. */
#ifndef DARSHAN_RUNTIME_MODULES_MPIIO_MPIIO_TRANSFERS_H
#define DARSHAN_RUNTIME_MODULES_MPIIO_MPIIO_TRANSFERS_H

#include "darshan-runtime/count/layer-calls.h"
#include "darshan-runtime/modules/mpiio/mpiio-trace.h"

/* The state of one wrapped call. */
struct drt_mpiio_call {
    struct drt_layer_call layer;
    struct drt_mpiio_file *file;
    /* The MPI_Status for the real call: the application's, or `local_status` if it passed none. */
    void *status;
    uint64_t saved_status_count; /* the count field of `status` before the call */
    struct drt_event event;      /* the trace event; set only for a traced transfer */
    mpi_status local_status;
};

/* Both start timing a call. They return false if the call must be forwarded without being counted. */
bool drt_mpiio_begin_call(struct drt_mpiio_call *call, mpi_handle handle);
bool drt_mpiio_begin_call_with_status(struct drt_mpiio_call *call, mpi_handle handle, void *status);

/* Prepares the trace event of a transfer, after drt_mpiio_begin_call or drt_mpiio_begin_call_with_status.
 * `position` is an explicit offset, DRT_AT_INDIVIDUAL_POINTER or DRT_AT_SHARED_POINTER. Always returns true,
 * for use in a condition. */
ALWAYS_INLINE bool drt_mpiio_prepare_trace(struct drt_mpiio_call *call, mpi_handle handle, int64_t position)
{
    if (drt_is_tracing_transfers) {
        call->event = drt_mpiio_prepare_transfer_event(call->file, handle, position);
        call->layer.span.start = drt_read_ticks();
    }
    return true;
}

/* The kind of call that starts a transfer. Each value is the index of the counter of such reads; the counter
 * of writes follows it. */
enum drt_mpiio_call_kind {
    DRT_INDEPENDENT = MPIIO_INDEP_READS,
    DRT_COLLECTIVE = MPIIO_COLL_READS,
    DRT_SPLIT = MPIIO_SPLIT_READS,
    DRT_NONBLOCKING = MPIIO_NB_READS,
};

struct drt_mpiio_transfer_arguments {
    enum drt_mpiio_call_kind kind;
    enum dlog_direction direction;
    bool is_collective;
    int64_t count;
    mpi_handle datatype;
    const void *request; /* the MPI_Request of a non-blocking call, or null */
};

/* Ends a call that started a transfer and, if the call is blocking, also completed it. Returns `result`. */
int drt_mpiio_end_transfer_call(struct drt_mpiio_call *call, int result,
                                struct drt_mpiio_transfer_arguments arguments);

/* Ends the MPI_File_*_end call of a split collective. Returns `result`. */
int drt_mpiio_end_split_call(struct drt_mpiio_call *call, int result);

/* Attributes the time and the POSIX I/O of `call` to `transfer`. */
void drt_mpiio_attribute_call(struct drt_thread *thread, struct drt_mpiio_transfer *transfer,
                              const struct drt_layer_call *call);

/* Counts a completed transfer. `reported_bytes` is the count in its status, or -1 if there is none. */
void drt_mpiio_complete_transfer(struct drt_thread *thread, const struct drt_mpiio_transfer *transfer,
                                 int64_t reported_bytes, int64_t end_tick);

#endif
