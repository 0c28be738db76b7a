/* The per-thread state, and the functions that enclose all counting code. */
#ifndef DARSHAN_RUNTIME_PROCESS_THREAD_H
#define DARSHAN_RUNTIME_PROCESS_THREAD_H

#include "darshan-runtime/process/clock.h"
#include "darshan-runtime/process/process.h"

/* A thread's running totals for one layer. Their increase during a call of a higher layer is attributed to
 * that call. */
struct drt_layer_totals {
    int64_t calls, bytes[2], ticks;
};

/* The current time bin of a thread's heat map for one layer. */
struct drt_heatmap_cursor {
    int64_t bin_end; /* the tick from which `bin` must be looked up again */
    int64_t *bin;    /* the bytes read; the bytes written are at bin[DLOG_HEATMAP_BIN_COUNT] */
    struct dlog_heatmap_block *heatmap;
};

enum { DRT_SHARD_CACHE_SIZE = 128 };

/* The state that a thread counts with. After the thread exits, a new thread reuses it. The fields that every
 * wrapped call accesses are stored inline; other module state is allocated through `layer_state`. */
struct drt_thread {
    volatile bool busy; /* Counting is in progress, so a signal handler must use `nested`. */
    int saved_errno;
    struct drt_process *process;
    struct drt_layer_totals posix;
    struct drt_heatmap_cursor heatmap_cursors[DLOG_LAYERS];
    struct drt_layer_totals mpiio;
    uint64_t ignored_bytes[2]; /* bytes read from and written to descriptors that have no record */
    void *layer_state[DLOG_LAYERS];
    struct drt_thread *nested, *next;
    _Atomic bool in_use;

    /* Record lookup. */
    struct dlog_record *last_record; /* the result of the last lookup by name; not pinned */
    unsigned aggregated_name_count;
    int64_t lookup_count;
    bool in_lookup; /* The call being counted only looks up a path, as stat does. */
    struct dlog_shard *shard_cache[DRT_SHARD_CACHE_SIZE];

    /* Tracing. */
    struct dlog_trace_rows_block *trace_chunk;
    unsigned pending_parents; /* a bit for each dlog_layer whose call has child events, but no event yet */
    struct drt_span child_spans[DLOG_LAYERS]; /* the time that those child events cover */

    /* Buffers for file names. They are too large for a signal handler's stack. */
    unsigned cwd_generation; /* the process's `cwd_generation` when `cwd` was read */
    size_t cwd_length;
    char name_buffer[PATH_MAX + 64], cwd[PATH_MAX];
    dlog_aggregate_name aggregate_name;

    int64_t
        discarded_bins[DLOG_HEATMAP_BIN_COUNT + 1]; /* The cursors point here if heat maps are disabled. */
};

struct drt_tls {
    struct drt_thread *self;         /* the thread's state; &drt_null_thread until its first wrapped call */
    struct drt_thread *saved_thread; /* holds `self` while a vfork child runs on this thread's memory */
    int *errno_address;              /* cached &errno, because evaluating it is a function call */
    pid_t vfork_parent;
    int last_fd;              /* the descriptor of the last read or write */
    bool recording_suspended; /* Files that the thread opens are internal to MPI, and get no record. */
    unsigned active_layers;   /* a bit for each dlog_layer that has a call in progress */
};

extern __thread struct drt_tls drt_tls HIDDEN __attribute__((tls_model("initial-exec")));
/* A sentinel that is always busy, so that the fast path needs no null check. */
extern struct drt_thread drt_null_thread HIDDEN;

/* Returns an idle thread state of the current process after setting its `busy`; or null. It preserves errno.
 */
struct drt_thread *drt_acquire_thread_state(void);

/* The fences keep the compiler from moving counter updates out of the interval in which `busy` is set. */
ALWAYS_INLINE void drt_set_busy(struct drt_thread *thread, bool busy)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread->busy = busy;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Sets `busy` if `thread` is idle and belongs to the current process. The process is compared afterwards, so
 * that a thread that detaches it and then calls drt_wait_for_counting cannot miss this one. */
ALWAYS_INLINE bool drt_try_set_busy(struct drt_thread *thread)
{
    if (unlikely(thread->busy))
        return false;
    drt_set_busy(thread, true);
    if (likely(thread->process == atomic_load_explicit(&drt_current.process, memory_order_relaxed)))
        return true;
    drt_set_busy(thread, false);
    return false;
}

/* drt_begin_counting and drt_end_counting enclose all counter updates, but never the wrapped call itself. The
 * pair preserves errno. Returns null if nothing may be counted; drt_end_counting is then not called. */
ALWAYS_INLINE struct drt_thread *drt_begin_counting(void)
{
    struct drt_thread *thread = drt_tls.self;
    if (unlikely(!drt_try_set_busy(thread)))
        thread = drt_acquire_thread_state();
    if (likely(thread))
        thread->saved_errno = *drt_tls.errno_address;
    return thread;
}

ALWAYS_INLINE void drt_end_counting(struct drt_thread *thread)
{
    *drt_tls.errno_address = thread->saved_errno;
    drt_set_busy(thread, false);
}

/* Returns whether the caller is a vfork child. If so, counting stays off until the parent resumes. */
bool drt_detect_vfork_child(void);

/* Like drt_begin_counting, for calls that change the descriptor table or the working directory. Returns null
 * in a vfork child, which shares the parent's memory but has its own descriptors and directory. */
ALWAYS_INLINE struct drt_thread *drt_begin_state_change(void)
{
    return unlikely(drt_tls.vfork_parent) && drt_detect_vfork_child() ? NULL : drt_begin_counting();
}

/* Returns the `size` bytes, initially zero, that the module of `layer` keeps for `thread`; or null. */
ALWAYS_INLINE void *drt_get_layer_state(struct drt_thread *thread, enum dlog_layer layer, size_t size)
{
    if (unlikely(!thread->layer_state[layer]))
        thread->layer_state[layer] = drt_allocate_memory(thread->process, size);
    return thread->layer_state[layer];
}

/* Arranges for the state of an exiting thread to be released for reuse. */
void drt_register_thread_destructor(void);
/* Waits, for a bounded time, until no thread is updating the counters of the detached `process`. */
void drt_wait_for_counting(const struct drt_process *process);
/* Waits, for a bounded time, until no thread is between drt_enter_slow_path and drt_leave_slow_path. */
void drt_wait_for_slow_paths(void);

#endif
