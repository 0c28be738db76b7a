/* The per-process state, its lock and its memory allocator.
 *
 * Invariants:
 *  - Memory is never unmapped and never changes its type. A stale pointer can cause a wrong count, but not a
 *    crash.
 *  - There is one lock. Its holder has all signals blocked and reaches no cancellation point, so the lock is
 *    always released. A forked child gets a new lock.
 *  - A wrapper uses at most 2 KiB of the caller's stack. Code that needs more runs in drt_call_locked or in
 *    drt_call_on_large_stack.
 *  - All per-process state is reached through `drt_current`, which is zeroed in a forked child. */
#ifndef DARSHAN_RUNTIME_PROCESS_PROCESS_H
#define DARSHAN_RUNTIME_PROCESS_PROCESS_H

#include "darshan-log/base/mounts.h"
#include "darshan-log/state-file/disk-layout.h"
#include "darshan-runtime/interpose/attributes.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/types.h>

/* Descriptors below DRT_LOW_SLOTS have a statically allocated slot. Those from DRT_MAX_SLOTS on have none. */
enum { DRT_LOW_SLOTS = 4096, DRT_MAX_SLOTS = 1 << 20 };

/* The state of one file descriptor number. store/descriptors.h has the operations. */
struct drt_slot {
    /* The open file description; null until a wrapper first uses the descriptor. */
    struct drt_description *_Atomic description;
    struct drt_stream *_Atomic stream; /* the stdio module's state for the most recent FILE */
    /* An unused description, so that the next open needs no lock. */
    struct drt_description *cached_description;
    struct drt_stream *stream_list; /* every drt_stream allocated for this slot */
};

struct drt_process {
    _Atomic uint32_t lock;      /* a futex, which race detectors do not take for synchronization of the job */
    uint64_t saved_signal_mask; /* the lock holder's signal mask before it took the lock */
    int saved_errno;            /* the lock holder's errno before it took the lock */
    pid_t pid;
    char *arena_next, *arena_end;
    struct drt_thread *_Atomic threads;
    _Atomic int thread_count;
    _Atomic unsigned cwd_generation; /* incremented whenever the working directory's path may have changed */
    struct dlog_state_file *_Atomic state_file;
    atomic_flag log_started;

    /* Slots of the descriptors from DRT_LOW_SLOTS on, in arrays of that many that are allocated at first use.
     */
    struct drt_slot *_Atomic high_slots[DRT_MAX_SLOTS / DRT_LOW_SLOTS];
    _Atomic int slot_limit; /* one more than the highest descriptor whose slot has been used */
    struct drt_description *free_descriptions;

    /* Each subsystem of store/ defines its own state, and allocates it at first use. */
    struct drt_storage *storage;
    struct drt_record_table *_Atomic record_table;
    struct drt_trace_context *trace_context;
};

/* Maximum page size of the architecture. An alignment above 4 KiB adds four system calls to process start-up.
 */
#ifdef __x86_64__
#define DRT_MAX_PAGE_SIZE 4096
#else
#define DRT_MAX_PAGE_SIZE 65536
#endif

/* The structure fills whole pages, so that MADV_WIPEONFORK can be applied to it. */
struct drt_current {
    struct drt_slot slots[DRT_LOW_SLOTS];
    struct drt_process *_Atomic process;
} __attribute__((aligned(DRT_MAX_PAGE_SIZE)));
extern struct drt_current drt_current HIDDEN;

/* Set by the constructor. Testing it is cheaper than calling dlog_is_under_valgrind. */
extern bool drt_is_under_valgrind HIDDEN;

/* Returns the current process state, and creates it if necessary. Returns null if the runtime is disabled or
 * memory is exhausted. */
struct drt_process *drt_get_process(void);
/* Clears `drt_current`, so that the next wrapped call creates a new state. The old state stays readable. */
void drt_detach_process(void);

/* Calls `function(argument)` with the lock held, on the large stack that belongs to the lock. Returns false
 * without calling it if `process` has been detached. It preserves errno. */
bool drt_call_locked(struct drt_process *process, void (*function)(void *), void *argument);
/* For code that needs very little stack, or is on a large one. drt_unlock_process restores the signal mask
 * and the errno that drt_lock_process saved. */
void drt_lock_process(struct drt_process *process);
void drt_unlock_process(struct drt_process *process);

/* Returns `size` bytes of zeroed private memory that is never freed, or null. Takes the lock. */
void *drt_allocate_memory(struct drt_process *process, size_t size);
/* Like drt_allocate_memory, for a caller that holds the lock. */
void *drt_allocate_memory_locked(struct drt_process *process, size_t size);

/* Returns the mount table. The first call reads it, and takes the lock. */
const struct dlog_mounts *drt_get_mounts(struct drt_process *process);
/* Like drt_get_mounts, for a caller that holds the lock. */
const struct dlog_mounts *drt_get_mounts_locked(struct drt_process *process);

#endif
