/* Compares dlog_get_local_time with localtime_r for each value of TZ on stdin, at random times and on both
 * sides of every change of the offset in a random year. Prints the number of comparisons. */
#include "darshan-log/base/local-time.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DAY = 86400, RANDOM_TIME_COUNT = 20, FIRST_TIME = 1000000000, TIME_RANGE = 2000000000 };

static long comparison_count;

static long get_utc_offset(time_t time)
{
    return localtime(&time)->tm_gmtoff;
}

static void compare_local_time(time_t time)
{
    char expected[32], actual[32];
    struct tm result;
    dlog_get_local_time(time, getenv("TZ"), getenv("TZDIR"), &result);
    strftime(actual, sizeof actual, "%F %T", &result);
    strftime(expected, sizeof expected, "%F %T", localtime(&time));
    if (strcmp(actual, expected) != 0)
        errx(1, "TZ=%s, time %ld: %s, expected %s", getenv("TZ") ?: "(unset)", time, actual, expected);
    comparison_count++;
}

static void compare_around_change(time_t before, time_t after)
{
    while (after - before > 1) {
        time_t middle = before + (after - before) / 2;
        *(get_utc_offset(middle) == get_utc_offset(before) ? &before : &after) = middle;
    }
    compare_local_time(before);
    compare_local_time(after);
}

static void compare_zone(void)
{
    for (int i = 0; i < RANDOM_TIME_COUNT; i++)
        compare_local_time(FIRST_TIME + random() % TIME_RANGE);
    time_t time = FIRST_TIME + random() % TIME_RANGE;
    for (int week = 0; week < 53; week++, time += 7L * DAY)
        if (get_utc_offset(time) != get_utc_offset(time + 7L * DAY))
            compare_around_change(time, time + 7L * DAY);
}

int main(void)
{
    unsetenv("TZ");
    compare_zone();
    for (char zone[256]; fgets(zone, sizeof zone, stdin); compare_zone()) {
        zone[strcspn(zone, "\n")] = '\0';
        setenv("TZ", zone, 1);
    }
    printf("%ld\n", comparison_count);
}
