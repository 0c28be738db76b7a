/* Signed addition that wraps around. Values from a corrupt file can overflow, which must not be undefined
 * behavior. */
#ifndef DARSHAN_LOG_BASE_WRAPPING_ADD_H
#define DARSHAN_LOG_BASE_WRAPPING_ADD_H

#include <stdint.h>

/* To subtract, pass `-(uint64_t)subtrahend`. */
static inline int64_t dlog_add_with_wraparound(int64_t value, uint64_t addend)
{
    return (int64_t)((uint64_t)value + addend);
}

#endif
