#include "darshan-runtime/process/thread.h"
#include "darshan-log/base/sys.h"
#include "darshan-runtime/libc/threads.h"
#include "darshan-runtime/process/sandbox.h"
#include "darshan-runtime/process/startup.h"

#include <unistd.h>

struct drt_thread drt_null_thread = {.busy = true};
__thread struct drt_tls drt_tls __attribute__((tls_model("initial-exec"))) = {.self = &drt_null_thread};

static void release_thread_state(void *context)
{
    struct drt_thread *thread = context;
    drt_tls.self = &drt_null_thread;
    drt_tls.saved_thread = NULL;
    thread->busy = false;
    for (struct drt_thread *nested = thread->nested; nested; nested = nested->nested)
        nested->busy = false;
    thread->in_use = false;
}

void drt_register_thread_destructor(void)
{
    drt_init_thread_functions(release_thread_state);
}

/* Sleeps briefly, and returns false once that has added up to a second. The awaited thread may never proceed:
 * a signal handler that interrupted it can block, or call longjmp. */
static bool sleep_within_timeout(int *sleep_count)
{
    enum { SLEEP_NS = 200000 };
    if (++*sleep_count > DLOG_NS_PER_SECOND / SLEEP_NS)
        return false;
    dlog_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = SLEEP_NS}, NULL);
    return true;
}

void drt_wait_for_counting(const struct drt_process *process)
{
    int sleep_count = 0;
    for (const struct drt_thread *thread = process->threads; thread; thread = thread->next)
        for (const struct drt_thread *state = thread; state && thread != drt_tls.self; state = state->nested)
            while (state->busy && sleep_within_timeout(&sleep_count))
                ;
}

void drt_wait_for_slow_paths(void)
{
    for (int sleep_count = 0; drt_is_slow_path_active() && sleep_within_timeout(&sleep_count);)
        ;
}

static struct drt_thread *create_thread_state(struct drt_process *process)
{
    struct drt_thread *thread = drt_allocate_memory(process, sizeof *thread);
    if (thread)
        thread->process = process;
    return thread;
}

static struct drt_thread *reuse_or_create_thread_state(struct drt_process *process)
{
    struct drt_thread *thread = process->threads;
    while (thread && (thread->in_use || atomic_exchange(&thread->in_use, true)))
        thread = thread->next;
    if (!thread && (thread = create_thread_state(process))) {
        thread->in_use = true;
        thread->next = process->threads;
        while (!atomic_compare_exchange_weak(&process->threads, &thread->next, thread))
            ;
        process->thread_count++;
    }
    if (thread)
        drt_set_thread_exit_value(thread);
    return thread;
}

/* Once a vfork child has changed a descriptor, the shared slots no longer describe its descriptors. Setting
 * `self` to the sentinel routes all its later calls here. The parent's next call restores `self`. */
COLD bool drt_detect_vfork_child(void)
{
    struct drt_tls *tls = &drt_tls;
    struct drt_thread *thread = tls->saved_thread ?: tls->self;
    bool is_stale = drt_has_stopped || thread->process != drt_current.process;
    if (tls->vfork_parent && !is_stale && getpid() != tls->vfork_parent) {
        tls->saved_thread = thread;
        tls->self = &drt_null_thread;
        return true;
    }
    tls->self = thread;
    tls->saved_thread = NULL;
    tls->vfork_parent = 0;
    return false;
}

static struct drt_thread *find_idle_thread_state(void)
{
    /* A signal handler that calls longjmp leaves the interrupted state busy permanently. The depth is
     * therefore limited, and the last state is used even if it is busy. */
    enum { MAX_NESTING_DEPTH = 8 };
    if (drt_tls.vfork_parent && drt_detect_vfork_child())
        return NULL;
    struct drt_process *process = drt_get_process();
    struct drt_thread *thread = drt_tls.self;
    if (!process || (thread->process != process && !(thread = reuse_or_create_thread_state(process))))
        return NULL;
    drt_tls.errno_address = &errno;
    drt_tls.self = thread;
    for (int depth = 1; thread && thread->busy && depth < MAX_NESTING_DEPTH; depth++)
        thread = thread->nested = thread->nested ?: create_thread_state(process);
    return thread;
}

COLD struct drt_thread *drt_acquire_thread_state(void)
{
    if (drt_is_disabled() || !drt_may_make_system_calls() || !drt_enter_slow_path())
        return NULL;
    int saved_errno = errno;
    struct drt_thread *thread = find_idle_thread_state();
    if (thread)
        drt_set_busy(thread, true);
    errno = saved_errno;
    drt_leave_slow_path();
    return thread;
}
