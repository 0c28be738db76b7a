/* The interface of simulated-clock.c for the programs that link with it. */
#ifndef DARSHAN_TEST_PROGRAMS_SIMULATED_CLOCK_H
#define DARSHAN_TEST_PROGRAMS_SIMULATED_CLOCK_H

#include <stdint.h>

enum { MILLISECOND = 1000000 };

/* Nanoseconds since the process started. Add to it to simulate computation. */
extern int64_t simulated_time_ns;

/* Extra latency for the next call on a simulated file, such as the wait for a lock. */
extern int64_t next_call_delay_ns;

#endif
