/* Detects a child of clone whose thread pointer does not refer to libc's thread-local storage. Chromium's
 * sandbox passes zeroed memory with CLONE_SETTLS, and the child then calls chroot, chdir and _exit. */
#ifndef DARSHAN_RUNTIME_PROCESS_FOREIGN_TLS_H
#define DARSHAN_RUNTIME_PROCESS_FOREIGN_TLS_H

#include "darshan-runtime/process/thread.h"

/* If it returns true, the caller must access neither `drt_tls` nor errno. */
ALWAYS_INLINE bool drt_has_foreign_tls(void)
{
#ifdef __x86_64__
    /* glibc's thread control block holds its own address at offsets 0 and 16. */
    uintptr_t first, second;
    __asm__ volatile("mov %%fs:0, %0\nmov %%fs:16, %1" : "=r"(first), "=r"(second) : : "memory");
    return !first || first != second;
#else
    return !drt_tls.self;
#endif
}

#endif
