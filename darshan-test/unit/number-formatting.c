/* Compares the formatters of support/number.h with printf, at digit boundaries, at rounding ties and on
 * random values. */
#include "darshan-util/support/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

static char actual[2 * DLOG_NUMBER_SIZE];

/* Exits with 1 unless the text from `actual` to `end` equals printf's output for `format`. */
__attribute__((format(printf, 2, 3))) static void check_matches_printf(char *end, const char *format, ...)
{
    char expected[sizeof actual];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);
    *end = '\0';
    if (strcmp(actual, expected) != 0) {
        fprintf(stderr, "format %s: got '%s', expected '%s'\n", format, actual, expected);
        exit(1);
    }
}

static void check_integer(uint64_t value)
{
    check_matches_printf(dlog_put_unsigned(actual, value), "%" PRIu64, value);
    check_matches_printf(dlog_put_integer(actual, (int64_t)value), "%" PRId64, (int64_t)value);
    for (int width = 8; width <= 16; width += width == 8 ? 1 : 7)
        check_matches_printf(dlog_put_padded_integer(actual, (int64_t)value, width), "%*" PRId64, width,
                             (int64_t)value);
}

static void check_real(double value)
{
    check_matches_printf(dlog_put_real(actual, value, 6), "%f", value);
    check_matches_printf(dlog_put_real(actual, value, 9), "%.9f", value);
    check_matches_printf(dlog_put_padded_real(actual, value), "%12.4f", value);
}

static void check_real_and_neighbors(double value)
{
    check_real(value);
    check_real(-value);
    check_real(nextafter(value, 0));
    check_real(nextafter(value, INFINITY));
}

int main(void)
{
    for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10) {
        for (uint64_t value = power - 2; value != power + 2; value++) {
            check_integer(value);
            check_integer(-value);
        }
        check_real_and_neighbors((double)power - 0.00005);
        check_real_and_neighbors((double)power - 0.0000005);
    }
    check_integer(INT64_MIN);
    const double edge_cases[] = {0, NAN, INFINITY, 1.7e308, 5e-324, 0x1p33, 0.03125, 0.0078125, 0x1p-10};
    for (size_t i = 0; i < sizeof edge_cases / sizeof *edge_cases; i++)
        check_real_and_neighbors(edge_cases[i]);
    for (int i = 0; i < 20000; i++) {
        check_integer(((uint64_t)mrand48() << 32 ^ lrand48()) >> i % 64);
        check_real_and_neighbors(ldexp(drand48(), i % 80 - 40));
        check_real_and_neighbors(((double)(lrand48() >> i % 31) + 0.5) / (i % 3 == 0   ? 1e4
                                                                          : i % 3 == 1 ? 1e6
                                                                                       : 1e9));
    }
    return 0;
}
