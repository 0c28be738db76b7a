/* Hardware performance counters (cycles, instructions, cache misses) of the process's initial thread. */
#ifndef DARSHAN_RUNTIME_PROCESS_HARDWARE_H
#define DARSHAN_RUNTIME_PROCESS_HARDWARE_H

#include "darshan-log/format/module-table.h"

/* Starts or restarts counting for the calling thread, if the settings enable it and the kernel permits it. */
void drt_start_hardware_counters(void);
/* Stores the counts in the PROCESS record `process`. Does nothing unless the caller is the counted thread. */
void drt_read_hardware_counters(dlog_word process[PROCESS_WORDS]);

#endif
