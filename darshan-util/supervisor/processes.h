/* Primitives for creating and polling the supervisor's child processes. */
#ifndef DARSHAN_UTIL_SUPERVISOR_PROCESSES_H
#define DARSHAN_UTIL_SUPERVISOR_PROCESSES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

struct supervisor_process_status {
    char state; /* as in /proc/PID/stat, such as 'R' or 'T'; 0 if that file cannot be read */
    bool is_exiting;
};

struct supervisor_process_status supervisor_read_process_status(pid_t pid, pid_t thread_id);

/* Makes the kernel kill the calling child process when `parent` terminates. */
void supervisor_die_with_parent(pid_t parent);

/* Delivers a blocked signal to the caller, with its default action. The signal is blocked again if the caller
 * continues. */
void supervisor_raise_with_default_action(int signal_number);

void supervisor_disable_core_dumps(void);

/* Returns zeroed memory that stays shared with forked children, or NULL. The caller frees it with munmap. */
void *supervisor_allocate_shared_memory(size_t size);

/* Reads CLOCK_MONOTONIC. */
int64_t supervisor_read_clock_ms(void);
struct timespec supervisor_make_timespec(int64_t duration_ms);
void supervisor_sleep_ms(int64_t duration_ms);

#endif
