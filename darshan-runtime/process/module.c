/* The list of modules that have hooks, and the dispatch to them. */
#include "darshan-runtime/process/module.h"
#include "darshan-runtime/interpose/attributes.h"

#include <stddef.h>

// clang-format off
#define MODULES(X) \
    X(stdio) \
    X(mpiio)
// clang-format on

/* The references are weak for two reasons: configure can leave a module out, and a static link must not pull
 * in the wrappers of a library that the program does not use. Unlike registration by constructors, a constant
 * table costs no time at start-up. */
#define DECLARE_MODULE(name) extern const struct drt_module drt_##name##_module HIDDEN __attribute__((weak));
#define MODULE_ADDRESS(name) &drt_##name##_module,
#define MODULE_INDEX(name) name##_module_index,

MODULES(DECLARE_MODULE)
static const struct drt_module *const modules[] = {MODULES(MODULE_ADDRESS)};
enum { MODULES(MODULE_INDEX) MODULE_COUNT };

void drt_notify_modules_of_fork(void)
{
    for (size_t i = 0; i < MODULE_COUNT; i++)
        if (modules[i] && modules[i]->on_fork)
            modules[i]->on_fork();
}

NOINLINE void drt_notify_modules_of_close(struct drt_thread *thread, struct drt_slot *slot)
{
    for (size_t i = 0; i < MODULE_COUNT; i++)
        if (modules[i] && modules[i]->on_close)
            modules[i]->on_close(thread, slot);
}

void drt_flush_modules(bool may_lock)
{
    for (size_t i = 0; i < MODULE_COUNT; i++)
        if (modules[i] && modules[i]->flush)
            modules[i]->flush(may_lock);
}

const struct dlog_record *drt_find_module_record(const struct drt_slot *slot)
{
    const struct dlog_record *record = NULL;
    for (size_t i = 0; !record && i < MODULE_COUNT; i++)
        if (modules[i] && modules[i]->get_descriptor_record)
            record = modules[i]->get_descriptor_record(slot);
    return record;
}
