#include "darshan-runtime/process/system-calls.h"
#include "darshan-log/base/macros.h"

#include <sys/syscall.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

// clang-format off
#define REQUIRED(name) {SYS_##name, DRT_CALL_REQUIRED}
#define OPTIONAL(name) {SYS_##name, DRT_CALL_OPTIONAL}
#define HARDWARE(name) {SYS_##name, DRT_CALL_HARDWARE}

/* statx, ioctl and quotactl_fd are not listed, because they are never called under a filter. */
const struct drt_system_call drt_system_calls[] = {
    /* Memory, the lock and the clock. */
    REQUIRED(mmap), REQUIRED(munmap), REQUIRED(mremap), REQUIRED(mprotect), OPTIONAL(madvise),
    REQUIRED(futex), REQUIRED(rt_sigprocmask), OPTIONAL(sigaltstack), REQUIRED(clock_gettime), OPTIONAL(nanosleep),
    /* The process's identity and resources. */
    REQUIRED(getpid), REQUIRED(getppid), OPTIONAL(gettid), REQUIRED(getuid), REQUIRED(geteuid), OPTIONAL(uname),
    REQUIRED(prlimit64), OPTIONAL(getrusage), HARDWARE(perf_event_open),
    /* The names and properties of the job's files. */
    REQUIRED(getcwd), REQUIRED(readlinkat), REQUIRED(fstat), REQUIRED(newfstatat), REQUIRED(lseek),
    REQUIRED(fcntl), OPTIONAL(statfs), OPTIONAL(fgetxattr), OPTIONAL(symlinkat),
    /* State files and logs. */
    REQUIRED(openat), REQUIRED(close), REQUIRED(read), REQUIRED(pread64), REQUIRED(pwrite64), REQUIRED(flock),
    REQUIRED(mkdirat), REQUIRED(unlinkat), OPTIONAL(linkat), OPTIONAL(renameat2), OPTIONAL(faccessat),
    OPTIONAL(fchmod), REQUIRED(fchmodat), OPTIONAL(fallocate), OPTIONAL(truncate), OPTIONAL(utimensat),
    OPTIONAL(fstatfs), OPTIONAL(getdents64),
    /* The worker process that accesses the log directory. */
    OPTIONAL(clone), OPTIONAL(kill), OPTIONAL(wait4), OPTIONAL(exit), OPTIONAL(close_range), OPTIONAL(prctl),
    /* Warnings. */
    OPTIONAL(write), OPTIONAL(ppoll), OPTIONAL(rt_sigpending), OPTIONAL(rt_sigtimedwait),
    /* The connection to an MPI launcher. */
    OPTIONAL(sendto), OPTIONAL(recvfrom), OPTIONAL(getsockopt), OPTIONAL(sched_yield),
};
// clang-format on

const size_t drt_system_call_count = DLOG_ARRAY_LENGTH(drt_system_calls);
