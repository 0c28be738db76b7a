/* Library load and unload, and the switch to standalone mode. */
#ifndef DARSHAN_RUNTIME_LIFECYCLE_INIT_H
#define DARSHAN_RUNTIME_LIFECYCLE_INIT_H

/* The library's constructor. It initializes the runtime and registers the fork handlers. */
void drt_init_library(void);

/* Makes a process in DRT_MODE_PENDING write its own log at exit. It calls localtime_r, so I/O wrappers must
 * not call it. */
void drt_enter_standalone_mode(void);

#endif
