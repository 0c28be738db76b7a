#include "darshan-util/supervisor/processes.h"

#include "darshan-log/base/sys.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { NS_PER_MS = 1000000, MS_PER_SECOND = 1000 };

struct supervisor_process_status supervisor_read_process_status(pid_t pid, pid_t thread_id)
{
    enum { FIELDS_FROM_NAME_TO_FLAGS = 7, PF_EXITING = 4 };
    char path[64], text[256];
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid, thread_id);
    const char *name_end = dlog_read_small_file(path, text, sizeof text) > 0 ? strrchr(text, ')') : NULL,
               *flags = name_end;
    for (int i = 0; flags && i < FIELDS_FROM_NAME_TO_FLAGS; i++)
        flags = strchr(flags + 1, ' ');
    if (!flags)
        return (struct supervisor_process_status){0};
    return (struct supervisor_process_status){name_end[2], strtoul(flags, NULL, 10) & PF_EXITING};
}

void supervisor_die_with_parent(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pid_t current_parent = getppid(); /* 0 if the parent is in an outer PID namespace */
    if (current_parent > 0 && current_parent != parent)
        kill(getpid(), SIGKILL);
}

void supervisor_raise_with_default_action(int signal_number)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal_number);
    signal(signal_number, SIG_DFL);
    if (raise(signal_number) != 0) /* raise rejects the two signals that glibc reserves */
        kill(getpid(), signal_number);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

void supervisor_disable_core_dumps(void)
{
    /* The limit does not apply if kernel.core_pattern is a pipe. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
}

void *supervisor_allocate_shared_memory(size_t size)
{
    return dlog_map_memory(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

int64_t supervisor_read_clock_ms(void)
{
    return dlog_read_clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;
}

struct timespec supervisor_make_timespec(int64_t duration_ms)
{
    return (struct timespec){duration_ms / MS_PER_SECOND, duration_ms % MS_PER_SECOND * NS_PER_MS};
}

void supervisor_sleep_ms(int64_t duration_ms)
{
    struct timespec duration = supervisor_make_timespec(duration_ms);
    nanosleep(&duration, NULL);
}
