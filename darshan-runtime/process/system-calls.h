/* The table of all system calls that the runtime may make, directly or through libc. */
#ifndef DARSHAN_RUNTIME_PROCESS_SYSTEM_CALLS_H
#define DARSHAN_RUNTIME_PROCESS_SYSTEM_CALLS_H

#include "darshan-runtime/interpose/attributes.h"

#include <stddef.h>
#include <stdint.h>

enum drt_system_call_use {
    DRT_CALL_REQUIRED, /* The runtime cannot record if the call always fails. */
    DRT_CALL_OPTIONAL, /* The call may fail with an error number. */
    DRT_CALL_HARDWARE, /* Like DRT_CALL_OPTIONAL, but made only with DARSHAN_HARDWARE_COUNTERS. */
};

struct drt_system_call {
    uint16_t number;
    uint8_t use; /* enum drt_system_call_use */
};

extern const struct drt_system_call drt_system_calls[] HIDDEN;
extern const size_t drt_system_call_count HIDDEN;

#endif
