/* Comparison and array macros. MIN and MAX come from <sys/param.h>. All of them evaluate their arguments more
 * than once. */
#ifndef DARSHAN_LOG_BASE_MACROS_H
#define DARSHAN_LOG_BASE_MACROS_H

#include <sys/param.h>

/* Evaluates to -1, 0 or 1 if `a` is less than, equal to or greater than `b`, as qsort expects. */
#define DLOG_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define DLOG_CLAMP(value, minimum, maximum) MIN(MAX(value, minimum), maximum)
#define DLOG_ARRAY_LENGTH(array) (sizeof(array) / sizeof *(array))

/* Marks a libc symbol that musl lacks. musl's loader aborts a program if a preloaded library has an
 * unresolved strong reference. A static link needs a strong one, to extract the definition from libc.a. */
#if defined __PIC__ && !defined __PIE__
#define DLOG_GLIBC_ONLY __attribute__((weak))
#else
#define DLOG_GLIBC_ONLY
#endif

#endif
