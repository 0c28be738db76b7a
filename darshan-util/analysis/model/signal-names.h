/* Maps signal numbers to names. sigabbrev_np does the same, but needs glibc 2.32. */
#ifndef DARSHAN_UTIL_ANALYSIS_MODEL_SIGNAL_NAMES_H
#define DARSHAN_UTIL_ANALYSIS_MODEL_SIGNAL_NAMES_H

#include <stdint.h>

/* Returns a name such as "SIGKILL", or null if `number` is not a standard signal that terminates a process.
 */
const char *get_signal_name(int64_t number);

#endif
