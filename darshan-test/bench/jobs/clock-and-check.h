/* Clock and error-check helpers for the benchmark programs. */
#ifndef DARSHAN_TEST_BENCH_JOBS_CLOCK_AND_CHECK_H
#define DARSHAN_TEST_BENCH_JOBS_CLOCK_AND_CHECK_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline double get_clock_seconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline double get_monotonic_seconds(void)
{
    return get_clock_seconds(CLOCK_MONOTONIC);
}

static inline void check_or_exit(long condition)
{
    if (!condition) {
        perror(program_invocation_short_name);
        exit(1);
    }
}

#endif
