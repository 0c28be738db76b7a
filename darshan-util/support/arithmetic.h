/* Arithmetic on counter values. A log is untrusted input, so the functions here clamp its values. */
#ifndef DARSHAN_UTIL_SUPPORT_ARITHMETIC_H
#define DARSHAN_UTIL_SUPPORT_ARITHMETIC_H

#include "darshan-log/format.h"

/* Unlike fmin and fmax, min_double and max_double are inlined, so the darshan command does not have to load
 * libm. */
static inline double min_double(double a, double b)
{
    return a < b ? a : b;
}

static inline double max_double(double a, double b)
{
    return a > b ? a : b;
}

/* Counts are clamped to the range from 0 to this value, so that up to seven can be added without overflow. */
#define MAX_COUNT ((int64_t)1 << 60)

static inline int64_t min_int64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_int64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp_count(int64_t count)
{
    return min_int64(max_int64(count, 0), MAX_COUNT);
}

/* Saturates at MAX_COUNT. */
static inline void add_saturating(int64_t *total, int64_t count)
{
    *total = min_int64(*total + clamp_count(count), MAX_COUNT);
}

/* Returns 0 for NaN and for a value outside the range from 1e-12 to 1e15. */
static inline double sanitize_seconds(double seconds)
{
    return seconds > 1e-12 && seconds < 1e15 ? seconds : 0;
}

static inline int64_t sum_read_write(const int64_t by_direction[2])
{
    return by_direction[DLOG_READ] + by_direction[DLOG_WRITE];
}

/* Returns 0 unless `denominator` is positive. */
static inline double divide_or_zero(double numerator, double denominator)
{
    return denominator > 0 ? numerator / denominator : 0;
}

#endif
