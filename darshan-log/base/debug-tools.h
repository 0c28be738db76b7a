/* Describes the runtime's memory to Valgrind and ThreadSanitizer, which would otherwise report the runtime's
 * own accesses as errors of the job. Without such a tool, each function is a few instructions. */
#ifndef DARSHAN_LOG_BASE_DEBUG_TOOLS_H
#define DARSHAN_LOG_BASE_DEBUG_TOOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool dlog_is_under_valgrind(void);
/* Returns whether the Valgrind tool is DRD. */
bool dlog_is_under_drd(void);
bool dlog_is_under_thread_sanitizer(void);

/* Stops Helgrind, DRD and ThreadSanitizer from checking `size` bytes at `address`. These tools do not
 * recognize the runtime's atomic operations or its lock. */
void dlog_exclude_from_race_detection(const volatile void *address, size_t size);

/* Makes Memcheck treat `size` bytes at `address` as initialized. */
void dlog_mark_memory_defined(const void *address, size_t size);

/* Valgrind takes a jump of the stack pointer for a large stack frame, unless both stacks are registered.
 * Returns the id to pass to dlog_unregister_stack. */
uintptr_t dlog_register_stack(const void *address, size_t size);
void dlog_unregister_stack(uintptr_t stack_id);

#endif
