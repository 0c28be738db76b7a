/* Timestamps in ticks of the cheapest clock that is consistent across processors. Two clock samples in the
 * state file later convert ticks to nanoseconds. */
#ifndef DARSHAN_RUNTIME_PROCESS_CLOCK_H
#define DARSHAN_RUNTIME_PROCESS_CLOCK_H

#include "darshan-log/state-file/disk-layout.h"
#include "darshan-runtime/interpose/attributes.h"

#include <stdatomic.h>

/* With DRT_CLOCK_NONE every timestamp is 0, because a sandbox can make any reading of a clock fatal. */
enum drt_clock_source { DRT_CLOCK_UNKNOWN, DRT_CLOCK_RAW, DRT_CLOCK_KERNEL, DRT_CLOCK_NONE };
extern _Atomic int drt_clock_source HIDDEN;

#if defined __x86_64__
#define DRT_RAW_CLOCK_NAME "tsc\n"
ALWAYS_INLINE int64_t drt_read_raw_ticks(void)
{
    return (int64_t)__builtin_ia32_rdtsc();
}
#elif defined __aarch64__
#define DRT_RAW_CLOCK_NAME "arch_sys_counter\n"
ALWAYS_INLINE int64_t drt_read_raw_ticks(void)
{
    int64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}
#else
#define DRT_RAW_CLOCK_NAME "none"
ALWAYS_INLINE int64_t drt_read_raw_ticks(void)
{
    return 0;
}
#endif

/* Selects the clock source at the first call, and reads CLOCK_MONOTONIC if the raw counter is unusable. */
int64_t drt_read_ticks_slow_path(void);

ALWAYS_INLINE int64_t drt_read_ticks(void)
{
    return likely(atomic_load_explicit(&drt_clock_source, memory_order_relaxed) == DRT_CLOCK_RAW)
               ? drt_read_raw_ticks()
               : drt_read_ticks_slow_path();
}

/* The start and end time of a call, in ticks. */
struct drt_span {
    int64_t start, end;
};

/* Returns the span from `start` to the current time. Its length is clamped to 0, because the counters of two
 * processors can differ by a few ticks. */
ALWAYS_INLINE struct drt_span drt_end_span(int64_t start)
{
    int64_t end = drt_read_ticks();
    return (struct drt_span){start, end > start ? end : start};
}

/* Reads the tick counter and CLOCK_MONOTONIC as nearly simultaneously as possible. */
struct dlog_clock_sample drt_sample_clocks(void);

#endif
