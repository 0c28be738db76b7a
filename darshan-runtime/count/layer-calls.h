/* Attributes the I/O of lower layers to the call of a higher layer that caused it. Each thread keeps running
 * totals for POSIX and for MPI-IO, and their increase between the start and the end of a call is attributed
 * to that call. */
#ifndef DARSHAN_RUNTIME_COUNT_LAYER_CALLS_H
#define DARSHAN_RUNTIME_COUNT_LAYER_CALLS_H

#include "darshan-runtime/count/count.h"

struct drt_layer_call {
    const struct drt_thread *thread;
    struct drt_span span;
    /* During the call, the thread's totals at its start. After drt_end_layer_call, their increase. */
    struct drt_layer_totals posix, mpiio;
};

ALWAYS_INLINE bool drt_is_inside_layer(enum dlog_layer layer)
{
    return drt_tls.active_layers & 1U << layer;
}

/* Returns false if the call must be forwarded without counting. That is the case if the thread is already in
 * a call of `layer`: the library itself, a language binding or another tool then made the inner call. */
ALWAYS_INLINE bool drt_begin_layer_call(struct drt_layer_call *call, enum dlog_layer layer)
{
    struct drt_thread *thread = drt_tls.self;
    if (drt_is_inside_layer(layer))
        return false;
    /* The thread state is only read here, so it need not be marked busy. */
    if (unlikely(thread->busy ||
                 thread->process != atomic_load_explicit(&drt_current.process, memory_order_relaxed))) {
        if (!(thread = drt_acquire_thread_state()))
            return false;
        drt_set_busy(thread, false);
    }
    drt_tls.active_layers |= 1U << layer;
    call->thread = thread;
    call->posix = thread->posix;
    call->mpiio = thread->mpiio;
    call->span.start = drt_read_ticks();
    return true;
}

ALWAYS_INLINE struct drt_layer_totals drt_compute_totals_increase(struct drt_layer_totals before,
                                                                  const struct drt_layer_totals *after)
{
    return (struct drt_layer_totals){after->calls - before.calls,
                                     {after->bytes[0] - before.bytes[0], after->bytes[1] - before.bytes[1]},
                                     after->ticks - before.ticks};
}

ALWAYS_INLINE void drt_end_layer_call(struct drt_layer_call *call, enum dlog_layer layer)
{
    call->span = drt_end_span(call->span.start);
    call->posix = drt_compute_totals_increase(call->posix, &call->thread->posix);
    call->mpiio = drt_compute_totals_increase(call->mpiio, &call->thread->mpiio);
    drt_tls.active_layers &= ~(1U << layer);
}

/* Adds an ended `call` to the pinned LAYER `record`, which may be null. Returns the counters, or null. */
dlog_word *drt_count_layer_call(struct drt_thread *thread, struct dlog_record *record,
                                const struct drt_layer_call *call);

#endif
