#include "darshan-runtime/process/process.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/process/large-stack.h"
#include "darshan-runtime/process/module.h"
#include "darshan-runtime/process/sandbox.h"
#include "darshan-runtime/process/startup.h"

#include <linux/futex.h>

enum { ARENA_CHUNK_SIZE = 1 << 18 };
enum { UNLOCKED, LOCKED, LOCKED_WITH_WAITERS };

struct drt_current drt_current;
bool drt_is_under_valgrind;

struct drt_process *drt_get_process(void)
{
    struct drt_process *process = drt_current.process, *existing = NULL;
    /* The mapping holds the lock's stack, then the process state, and then the first arena. */
    char *memory = process || drt_has_stopped || !drt_init_runtime()
                       ? NULL
                       : dlog_allocate_pages(DRT_LARGE_STACK_SIZE + ARENA_CHUNK_SIZE);
    if (!memory)
        return process;
    process = (struct drt_process *)(memory + DRT_LARGE_STACK_SIZE);
    process->pid = getpid();
    process->arena_next = (char *)process + dlog_count_cache_lines(sizeof *process) * DLOG_CACHE_LINE_SIZE;
    process->arena_end = (char *)process + ARENA_CHUNK_SIZE;
    process->cwd_generation = 1;
    /* A child created by clone or _Fork runs no fork handlers, and would write to the parent's state file. */
    dlog_syscall(SYS_madvise, &drt_current, sizeof drt_current, MADV_WIPEONFORK);
    drt_lock_process(process);
    bool is_installed = atomic_compare_exchange_strong(&drt_current.process, &existing, process);
    if (is_installed && process->pid != drt_job.pid)
        drt_update_identity_after_fork();
    drt_unlock_process(process);
    return is_installed ? process : existing;
}

void drt_detach_process(void)
{
    /* The process pointer is cleared first, so that no other thread refills a slot from the old state. */
    struct drt_process *process = atomic_exchange(&drt_current.process, NULL);
    drt_notify_modules_of_fork();
    for (int fd = 0; process && fd < process->slot_limit && fd < DRT_LOW_SLOTS; fd++) {
        struct drt_slot *slot = &drt_current.slots[fd];
        slot->cached_description = NULL;
        slot->stream_list = NULL;
        slot->description = NULL;
        slot->stream = NULL;
    }
}

NOINLINE void drt_lock_process(struct drt_process *process)
{
    int saved_errno = errno;
    uint64_t saved_mask = dlog_block_signals(DLOG_ALL_SIGNALS);
    uint32_t expected = UNLOCKED;
    if (unlikely(!atomic_compare_exchange_strong(&process->lock, &expected, LOCKED)))
        while (atomic_exchange(&process->lock, LOCKED_WITH_WAITERS) != UNLOCKED)
            dlog_syscall(SYS_futex, &process->lock, FUTEX_WAIT_PRIVATE, LOCKED_WITH_WAITERS, NULL);
    process->saved_signal_mask = saved_mask;
    process->saved_errno = saved_errno;
}

NOINLINE void drt_unlock_process(struct drt_process *process)
{
    uint64_t saved_mask = process->saved_signal_mask;
    int saved_errno = process->saved_errno;
    if (unlikely(atomic_exchange(&process->lock, UNLOCKED) == LOCKED_WITH_WAITERS))
        dlog_syscall(SYS_futex, &process->lock, FUTEX_WAKE_PRIVATE, 1);
    dlog_restore_signals(saved_mask);
    errno = saved_errno;
}

/* A signal handler can fork while a call is being counted. The child then returns to that call, which must
 * not allocate blocks in the parent's state file. */
NOINLINE bool drt_call_locked(struct drt_process *process, void (*function)(void *), void *argument)
{
    if (unlikely(process != drt_current.process))
        return false;
    drt_lock_process(process);
    bool is_attached = process == drt_current.process;
    if (likely(is_attached))
        drt_call_on_stack(function, argument, (char *)process - DRT_LARGE_STACK_SIZE, DRT_LARGE_STACK_SIZE);
    drt_unlock_process(process);
    return is_attached;
}

void *drt_allocate_memory_locked(struct drt_process *process, size_t size)
{
    size = dlog_count_cache_lines(size) * DLOG_CACHE_LINE_SIZE;
    char *memory = size > ARENA_CHUNK_SIZE / 2 ? dlog_allocate_pages(size) : NULL, *chunk;
    if (!memory && (size_t)(process->arena_end - process->arena_next) < size &&
        (chunk = dlog_allocate_pages(ARENA_CHUNK_SIZE))) {
        process->arena_next = chunk;
        process->arena_end = chunk + ARENA_CHUNK_SIZE;
    }
    if (!memory && (size_t)(process->arena_end - process->arena_next) >= size) {
        memory = process->arena_next;
        process->arena_next += size;
    }
    return memory;
}

void *drt_allocate_memory(struct drt_process *process, size_t size)
{
    drt_lock_process(process);
    void *memory = drt_allocate_memory_locked(process, size);
    drt_unlock_process(process);
    return memory;
}

static struct dlog_mounts mounts;
static _Atomic bool are_mounts_loaded;

const struct dlog_mounts *drt_get_mounts_locked(struct drt_process *process)
{
    (void)process;
    if (!are_mounts_loaded) {
        mounts = (struct dlog_mounts){0}; /* A fork during an earlier read can leave a partial table. */
        dlog_mounts_read(&mounts);
        are_mounts_loaded = true;
    }
    return &mounts;
}

const struct dlog_mounts *drt_get_mounts(struct drt_process *process)
{
    if (!are_mounts_loaded) {
        drt_lock_process(process);
        drt_get_mounts_locked(process);
        drt_unlock_process(process);
    }
    return &mounts;
}
