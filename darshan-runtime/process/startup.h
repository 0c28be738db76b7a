/* One-time initialization: decides whether the runtime is enabled, and reads the settings. It can run from
 * any wrapper, because other libraries' constructors may do I/O before this library's constructor runs. */
#ifndef DARSHAN_RUNTIME_PROCESS_STARTUP_H
#define DARSHAN_RUNTIME_PROCESS_STARTUP_H

#include "darshan-log/config/settings.h"
#include "darshan-runtime/interpose/attributes.h"

extern struct dlog_settings drt_settings HIDDEN;

/* Initializes the runtime at the first call. Returns false if it is disabled or cannot be initialized yet. */
bool drt_init_runtime(void);
/* Both functions return false until the initialization is complete. */
bool drt_is_enabled(void);
bool drt_is_disabled(void);
/* Disables the runtime in a forked child if another thread of the parent was initializing it. That thread
 * does not exist in the child, so the initialization would never complete. */
void drt_cancel_interrupted_init(void);

#endif
