/* Number formatting with the same output as printf, about twenty times faster. Each dlog_put function returns
 * the end of its text, adds no NUL, and may overwrite up to DLOG_NUMBER_SIZE bytes at `out`. */
#ifndef DARSHAN_UTIL_SUPPORT_NUMBER_H
#define DARSHAN_UTIL_SUPPORT_NUMBER_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { DLOG_NUMBER_SIZE = 336 }; /* holds DBL_MAX in fixed-point notation with nine decimals */

/* The four digits of each number from 0000 to 9999, as byte values from 0 to 9. */
extern const char dlog_four_digit_table[];

/* Returns the eight digits of a `value` below 10^8 as byte values from 0 to 9, with the most significant
 * digit in the lowest byte. */
static inline uint64_t dlog_get_eight_digits(uint32_t value)
{
    uint32_t high, low;
    memcpy(&high, dlog_four_digit_table + 4 * (size_t)(value / 10000), 4);
    memcpy(&low, dlog_four_digit_table + 4 * (size_t)(value % 10000), 4);
    return high | (uint64_t)low << 32;
}

/* Writes the last `count` digits of a result of dlog_get_eight_digits. */
static inline char *dlog_put_digits(char *out, uint64_t digits, int count)
{
    digits = (digits | 0x3030303030303030U) >> 8 * (8 - count);
    memcpy(out, &digits, sizeof digits);
    return out + count;
}

/* The slow path of dlog_put_unsigned for a `value` of at least 10^8. */
char *dlog_put_large_unsigned(char *out, uint64_t value);

static inline char *dlog_put_unsigned(char *out, uint64_t value)
{
    if (value < 10) {
        *out = (char)('0' + value);
        return out + 1;
    }
    if (value >= 100000000)
        return dlog_put_large_unsigned(out, value);
    uint64_t digits = dlog_get_eight_digits(value);
    return dlog_put_digits(out, digits, 8 - __builtin_ctzll(digits) / 8);
}

static inline char *dlog_put_integer(char *out, int64_t value)
{
    *out = '-';
    return dlog_put_unsigned(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* Formats like "%.*f". `decimals` is from 1 to 9. */
char *dlog_put_real(char *out, double value, int decimals);

/* Converts a result of dlog_get_eight_digits to ASCII. Leading zeros become spaces, except in the last
 * `min_digits` positions. */
static inline uint64_t dlog_pad_with_spaces(uint64_t digits, int min_digits)
{
    int first_digit_bit = __builtin_ctzll(digits | 1ULL << 8 * (8 - min_digits)) & ~7;
    return digits | 0x2020202020202020U | 0x1010101010101010U << first_digit_bit;
}

/* Formats like "%*" PRId64. `width` is from 8 to 16. */
__attribute__((always_inline)) static inline char *dlog_put_padded_integer(char *out, int64_t value,
                                                                           int width)
{
    uint64_t high = 0x2020202020202020U, low;
    if ((uint64_t)value < 100000000) {
        low = dlog_pad_with_spaces(dlog_get_eight_digits(value), 1);
    } else if (width == 16 && (uint64_t)value < 10000000000000000U) {
        high = dlog_pad_with_spaces(dlog_get_eight_digits(value / 100000000), 1);
        low = dlog_get_eight_digits(value % 100000000) | 0x3030303030303030U;
    } else if (value == -1) {
        memcpy(&low, "      -1", sizeof low);
    } else {
        return out + snprintf(out, DLOG_NUMBER_SIZE, "%*jd", width, (intmax_t)value);
    }
    memcpy(out, &high, sizeof high);
    memcpy(out + width - 8, &low, sizeof low);
    return out + width;
}

char *dlog_put_padded_real_slow_path(char *out, double value);

/* Formats like "%12.4f". Values near a rounding tie take the slow path, which rounds exactly. */
static inline char *dlog_put_padded_real(char *out, double value)
{
    double scaled = value * 10000 + 0.5;
    if (!(value > 0 && scaled < 1e8))
        return dlog_put_padded_real_slow_path(out, value);
    uint32_t units = (uint32_t)scaled;
    if (scaled - units < 1e-6 || scaled - units > 1 - 1e-6)
        return dlog_put_padded_real_slow_path(out, value);
    uint64_t text = dlog_pad_with_spaces(dlog_get_eight_digits(units), 5),
             integer_part = 0x2E00000000202020U | (text << 32 >> 8);
    memcpy(out, &integer_part, sizeof integer_part);
    memcpy(out + 8, &(uint32_t){text >> 32}, 4);
    return out + 12;
}

#endif
