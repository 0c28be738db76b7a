/* The check of the C library's version. */
#ifndef DARSHAN_RUNTIME_LIBC_VERSION_H
#define DARSHAN_RUNTIME_LIBC_VERSION_H

#include <stdbool.h>

/* Returns whether the process uses glibc 2.28 or later. Otherwise the wrappers must only forward calls. */
bool drt_is_libc_supported(void);

#endif
