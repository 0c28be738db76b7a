/* The hooks through which the core (process/, store/, count/ and lifecycle/) calls the instrumentation
 * modules. The core includes no header of a module.
 *
 * A module that needs a hook defines `const struct drt_module drt_NAME_module` and has a row in the list in
 * module.c. A module that only wraps calls needs neither. Every hook may be null. */
#ifndef DARSHAN_RUNTIME_PROCESS_MODULE_H
#define DARSHAN_RUNTIME_PROCESS_MODULE_H

#include <stdbool.h>

struct dlog_record;
struct drt_slot;
struct drt_thread;

struct drt_module {
    /* Resets the module's per-process variables. It runs in the child after fork, and whenever the process
     * starts a new state file (at MPI_Finalize and at exec). It must be async-signal-safe. A child of a raw
     * clone or of _Fork does not run it, so stale values must be harmless. */
    void (*on_fork)(void);
    /* Releases what the module has attached to `slot`, whose descriptor is about to be closed or replaced.
     * It runs only if drt_has_module_state(slot) is true, and while `thread` is counting. */
    void (*on_close)(struct drt_thread *thread, struct drt_slot *slot);
    /* Adds the I/O that the module has not yet counted to the state file, before the file is finalized.
     * If `may_lock` is false, the caller may be a signal handler, and the hook must take no lock. */
    void (*flush)(bool may_lock);
    /* Returns the module's record of the file that is open on the descriptor of `slot`, or null. */
    const struct dlog_record *(*get_descriptor_record)(const struct drt_slot *slot);
};

/* Each of these functions calls the corresponding hook of every module that is linked in. */
void drt_notify_modules_of_fork(void);
void drt_notify_modules_of_close(struct drt_thread *thread, struct drt_slot *slot);
void drt_flush_modules(bool may_lock);
/* Returns the first result that is not null. */
const struct dlog_record *drt_find_module_record(const struct drt_slot *slot);

#endif
