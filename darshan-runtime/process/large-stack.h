/* Runs the runtime's slow paths on stacks of its own.
 *
 * The caller's stack may have only a few KiB left: it can belong to a thread of PTHREAD_STACK_MIN bytes, a
 * fiber or a signal handler. Counting a call fits there, but building paths and writing files does not.
 *
 * Signals are blocked meanwhile. The job's handlers expect the job's stacks, as garbage collectors do. And if
 * the caller is on the alternate signal stack, the kernel would consider that unused, and overwrite it. */
#ifndef DARSHAN_RUNTIME_PROCESS_LARGE_STACK_H
#define DARSHAN_RUNTIME_PROCESS_LARGE_STACK_H

#include <stdbool.h>
#include <stddef.h>

enum { DRT_LARGE_STACK_SIZE = 1 << 17 };

/* Calls `function(argument)` on a stack of DRT_LARGE_STACK_SIZE bytes, with all signals blocked, and
 * preserves errno. Returns false without calling it if recording has stopped or no stack is available. */
bool drt_call_on_large_stack(void (*function)(void *), void *argument);

/* For code that calls MPI, which may wait for other ranks and start threads. It always calls `function`, on a
 * stack of 1 MiB if possible, and leaves the signal mask unchanged unless the caller is on a signal stack. */
void drt_call_on_large_stack_interruptible(void (*function)(void *), void *argument);

/* Calls `function(argument)` on the `size` bytes at `stack`, whose end is aligned to 16 bytes. */
void drt_call_on_stack(void (*function)(void *), void *argument, char *stack, size_t size);

#endif
