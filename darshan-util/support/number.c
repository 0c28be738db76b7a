#include "darshan-util/support/number.h"

#include <stdbool.h>
#include <stdio.h>

enum { E8 = 100000000 };

/* Each macro appends all ten digits to the prefix `d`. Macros cannot recurse, so each position has one. */
#define DIGIT_4(d) d "\0" d "\1" d "\2" d "\3" d "\4" d "\5" d "\6" d "\7" d "\10" d "\11"
// clang-format off
#define DIGIT_3(d) DIGIT_4(d "\0") DIGIT_4(d "\1") DIGIT_4(d "\2") DIGIT_4(d "\3") DIGIT_4(d "\4") \
    DIGIT_4(d "\5") DIGIT_4(d "\6") DIGIT_4(d "\7") DIGIT_4(d "\10") DIGIT_4(d "\11")
#define DIGIT_2(d) DIGIT_3(d "\0") DIGIT_3(d "\1") DIGIT_3(d "\2") DIGIT_3(d "\3") DIGIT_3(d "\4") \
    DIGIT_3(d "\5") DIGIT_3(d "\6") DIGIT_3(d "\7") DIGIT_3(d "\10") DIGIT_3(d "\11")
const char dlog_four_digit_table[] = DIGIT_2("\0") DIGIT_2("\1") DIGIT_2("\2") DIGIT_2("\3") DIGIT_2("\4")
    DIGIT_2("\5") DIGIT_2("\6") DIGIT_2("\7") DIGIT_2("\10") DIGIT_2("\11");
// clang-format on

char *dlog_put_large_unsigned(char *out, uint64_t value)
{
    return dlog_put_digits(dlog_put_unsigned(out, value / E8), dlog_get_eight_digits(value % E8), 8);
}

/* Returns `value` * `scale`, rounded exactly to the nearest integer with ties to even. `value` is from 0 to
 * 2^33. */
static uint64_t scale_and_round(double value, uint32_t scale)
{
    /* The floating-point product is accurate enough unless the result is near a tie. */
    double scaled = value * scale + 0.5, fraction = scaled - (double)(int64_t)scaled;
    if (scaled < 0x1p40 && fraction > 0.001 && fraction < 0.999)
        return (int64_t)scaled;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int shift = 1075 - (int)(bits >> 52 & 0x7FF);
    if (shift > 100)
        return 0;
    unsigned __int128 product = (unsigned __int128)((bits & ((1ULL << 52) - 1)) | 1ULL << 52) * scale;
    return (product + ((unsigned __int128)1 << (shift - 1)) - 1 + (product >> shift & 1)) >> shift;
}

char *dlog_put_real(char *out, double value, int decimals)
{
    static const uint32_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, E8, 10 * E8};
    double magnitude = __builtin_fabs(value);
    if (!(magnitude < 0x1p33))
        return out + snprintf(out, DLOG_NUMBER_SIZE, "%.*f", decimals, value);
    *out = '-';
    out += __builtin_signbit(value) != 0;
    uint64_t integer_part = (uint64_t)(int64_t)magnitude,
             fraction = scale_and_round(magnitude, scales[decimals]) - integer_part * scales[decimals];
    bool carry = fraction == scales[decimals];
    fraction = carry ? 0 : fraction;
    out = dlog_put_unsigned(out, integer_part + carry);
    *out++ = '.';
    if (decimals > 8)
        *out++ = (char)('0' + fraction / E8);
    return dlog_put_digits(out, dlog_get_eight_digits(fraction % E8), decimals > 8 ? 8 : decimals);
}

char *dlog_put_padded_real_slow_path(char *out, double value)
{
    size_t length = dlog_put_real(out, value, 4) - out, padding = length < 12 ? 12 - length : 0;
    memmove(out + padding, out, length);
    return (char *)memset(out, ' ', padding) + padding + length;
}
