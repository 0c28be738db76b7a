#include "darshan-util/support/units.h"

#include <inttypes.h>
#include <stdio.h>

static const char *format_three_digits(char *text, double value, const char *unit)
{
    snprintf(text, UNITS_BUFFER_SIZE, "%.*f %s", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value, unit);
    return text;
}

const char *format_bytes(char *text, double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 1023.5 && unit < 6; unit++)
        bytes /= 1024;
    if (unit > 0)
        return format_three_digits(text, bytes, units[unit]);
    snprintf(text, UNITS_BUFFER_SIZE, "%.0f B", bytes);
    return text;
}

const char *format_seconds(char *text, double seconds)
{
    if (seconds >= 7200)
        return format_three_digits(text, seconds / 3600, "h");
    if (seconds >= 0.9995)
        return format_three_digits(text, seconds, "s");
    if (seconds >= 0.9995e-3)
        return format_three_digits(text, seconds * 1e3, "ms");
    return seconds > 0 ? format_three_digits(text, seconds * 1e6, "us") : "0 s";
}

const char *format_count(char *text, int64_t count)
{
    char digits[24], *end = text;
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    *end = '\0';
    return text;
}

const char *format_percent(char *text, double fraction)
{
    if (fraction > 0 && fraction < 0.0005)
        return "under 0.1%";
    snprintf(text, UNITS_BUFFER_SIZE, "%.*f%%", fraction > 0 && fraction < 0.0995 ? 1 : 0, fraction * 100);
    return text;
}
