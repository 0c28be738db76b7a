/* Whether the runtime may make system calls. A seccomp filter can kill the process for a call that the job
 * itself never makes, so recording stops for good under a filter that does not permit the runtime's calls.
 * lifecycle/sandbox-calls.c examines the filters that the process installs; this file, those it inherits. */
#ifndef DARSHAN_RUNTIME_PROCESS_SANDBOX_H
#define DARSHAN_RUNTIME_PROCESS_SANDBOX_H

#include "darshan-runtime/interpose/attributes.h"

#include <stdbool.h>

/* Once set, the wrappers only forward calls, in this process and in its forked children. */
extern _Atomic bool drt_has_stopped HIDDEN;

/* Returns false if recording has stopped, or if an inherited filter may forbid the runtime's calls. The first
 * call decides that, with only such system calls as the dynamic loader has made. */
bool drt_may_make_system_calls(void);
/* Assumes that inherited filters which no profiled process has examined permit the runtime's calls. That is
 * reasonable for a process that calls MPI_Init, because MPI makes nearly all of them too. */
void drt_accept_unknown_filters(void);

/* These enclose code that makes system calls outside drt_begin_counting and drt_end_counting, so that a
 * thread that installs a filter can wait for it. If recording has stopped, the first returns false, and the
 * second is not called. */
bool drt_enter_slow_path(void);
void drt_leave_slow_path(void);
/* Returns whether any thread is between those two calls. */
bool drt_is_slow_path_active(void);
/* Discards, in a forked child, the slow paths of the parent's other threads. */
void drt_reset_slow_paths(void);

#endif
