#include "darshan-log/base/local-time.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/base/macros.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HOUR = 3600, DAY = 24 * HOUR, EPOCH_YEAR = 1970, EPOCH_WEEKDAY = 4 };

/* Returns the days from the epoch to the first day of `month`, which is 1 to 13. */
static int64_t count_days(int64_t year, int month)
{
    /* In a year that starts in March, the leap day is last, and month lengths follow a linear formula. */
    enum { DAYS_BEFORE_EPOCH = 719468 };
    year -= month <= 2;
    month += month <= 2 ? 9 : -3;
    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - DAYS_BEFORE_EPOCH;
}

static void split_time(int64_t time, struct tm *result)
{
    int second = (int)((time % DAY + DAY) % DAY), month = 12;
    int64_t day = (time - second) / DAY, year = EPOCH_YEAR + day / 365;
    while (count_days(year, 1) > day)
        year--;
    while (count_days(year, month) > day)
        month--;
    *result = (struct tm){.tm_year = (int)(year - 1900),
                          .tm_mon = month - 1,
                          .tm_mday = (int)(day - count_days(year, month)) + 1,
                          .tm_hour = second / HOUR,
                          .tm_min = second / 60 % 60,
                          .tm_sec = second % 60};
}

/* Each of the following functions advances `*text` past what it has parsed. */

static bool skip_character(const char **text, char expected)
{
    bool is_present = **text == expected;
    *text += is_present;
    return is_present;
}

/* Returns -1 if there is no digit. */
static int parse_number(const char **text)
{
    enum { MAX_NUMBER = 9999 };
    int number = -1;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = MIN(MAX(number, 0) * 10 + **text - '0', MAX_NUMBER);
    return number;
}

static bool skip_abbreviation(const char **text)
{
    bool is_quoted = skip_character(text, '<');
    const char *start = *text;
    while (is_quoted ? **text && **text != '>' : (**text | 0x20) >= 'a' && (**text | 0x20) <= 'z')
        ++*text;
    return *text - start >= 3 && (!is_quoted || skip_character(text, '>'));
}

/* Parses [+|-]hh[:mm[:ss]], and returns seconds, or `default_seconds` if there is no digit. */
static int parse_duration(const char **text, int default_seconds)
{
    int sign = !skip_character(text, '+') && skip_character(text, '-') ? -1 : 1;
    int seconds = parse_number(text) * HOUR;
    if (seconds < 0)
        return default_seconds;
    for (int unit = 60; unit && skip_character(text, ':'); unit /= 60) {
        int count = parse_number(text);
        seconds += unit * MAX(count, 0);
    }
    return sign * seconds;
}

/* Parses ",DATE[/TIME]", and sets `*local_time` to that instant of `year`. */
static bool parse_transition(const char **text, int64_t year, int64_t *local_time)
{
    int64_t day;
    skip_character(text, ',');
    if (skip_character(text, 'M')) {
        int month = parse_number(text);
        int week = skip_character(text, '.') ? parse_number(text) : -1;
        int weekday = skip_character(text, '.') ? parse_number(text) : -1;
        if (month < 1 || month > 12 || week < 1 || week > 5 || weekday < 0 || weekday > 6)
            return false;
        day = count_days(year, month);
        day += (weekday + 7 - (day + EPOCH_WEEKDAY) % 7) % 7 + 7 * (week - 1);
        day -= day >= count_days(year, month + 1) ? 7 : 0; /* Week 5 is the last week. */
    } else {
        enum { FIRST_OF_MARCH = 60 };
        bool is_julian = skip_character(text, 'J'); /* Such days count from 1, and omit February 29. */
        int number = parse_number(text);
        if (number < is_julian || number > 365)
            return false;
        day = is_julian && number >= FIRST_OF_MARCH ? count_days(year, 3) + number - FIRST_OF_MARCH
                                                    : count_days(year, 1) + number - is_julian;
    }
    *local_time = day * DAY + (skip_character(text, '/') ? parse_duration(text, 2 * HOUR) : 2 * HOUR);
    return true;
}

int64_t dlog_find_zone_rule_offset(const char *rule, int64_t time)
{
    if (!skip_abbreviation(&rule))
        return 0;
    int standard_offset = -parse_duration(&rule, INT_MAX);
    if (abs(standard_offset) > DAY + HOUR)
        return 0;
    if (!skip_abbreviation(&rule))
        return standard_offset;
    int summer_offset = -parse_duration(&rule, -standard_offset - HOUR);
    struct tm utc;
    int64_t start, end;
    split_time(time, &utc);
    rule = *rule ? rule : "M3.2.0,M11.1.0"; /* The default is the rule of the United States. */
    if (!parse_transition(&rule, utc.tm_year + 1900, &start) ||
        !parse_transition(&rule, utc.tm_year + 1900, &end))
        return standard_offset;
    start -= standard_offset;
    end -= summer_offset;
    bool is_summer = start <= end ? time >= start && time < end : time >= start || time < end;
    return is_summer ? summer_offset : standard_offset;
}

/* Reads a signed big-endian integer of 4 or 8 bytes. */
static int64_t read_integer(const char *data, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | (unsigned char)data[i];
    return size == 4 ? (int32_t)value : (int64_t)value;
}

enum { ZONE_HEADER_SIZE = 44, ZONE_TYPE_SIZE = 6 };

/* The arrays of one data block of a TZif file. */
struct zone_block {
    size_t time_size, transition_count, type_count, leap_count;
    const char *transitions, *type_indices, *types, *leaps, *end;
};

static bool parse_zone_block(const char *header, const char *file_end, size_t time_size,
                             struct zone_block *block)
{
    enum {
        UT_FLAGS,
        STANDARD_FLAGS,
        LEAPS,
        TRANSITIONS,
        TYPES,
        CHARACTERS,
        COUNT_COUNT,
        FIRST_COUNT_OFFSET = 20
    };
    uint64_t counts[COUNT_COUNT];
    if (file_end - header < ZONE_HEADER_SIZE || memcmp(header, "TZif", 4) != 0)
        return false;
    for (size_t i = 0; i < COUNT_COUNT; i++)
        counts[i] = (uint32_t)read_integer(header + FIRST_COUNT_OFFSET + 4 * i, 4);
    uint64_t types = ZONE_HEADER_SIZE + counts[TRANSITIONS] * (time_size + 1),
             leaps = types + counts[TYPES] * ZONE_TYPE_SIZE + counts[CHARACTERS],
             size = leaps + counts[LEAPS] * (time_size + 4) + counts[STANDARD_FLAGS] + counts[UT_FLAGS];
    if (size > (uint64_t)(file_end - header))
        return false;
    *block = (struct zone_block){time_size,
                                 counts[TRANSITIONS],
                                 counts[TYPES],
                                 counts[LEAPS],
                                 .transitions = header + ZONE_HEADER_SIZE,
                                 .type_indices = header + types - counts[TRANSITIONS],
                                 .types = header + types,
                                 .leaps = header + leaps,
                                 .end = header + size};
    return true;
}

/* Returns the number of leading elements, of `stride` bytes each, whose time is not after `time`. */
static size_t count_past_times(const struct zone_block *block, const char *array, size_t count, size_t stride,
                               int64_t time)
{
    size_t past_count = 0;
    while (past_count < count && read_integer(array + past_count * stride, block->time_size) <= time)
        past_count++;
    return past_count;
}

bool dlog_find_zone_file_offset(struct dlog_bytes file, int64_t time, int64_t *offset)
{
    struct zone_block block;
    const char *file_end = file.data + file.size;
    /* From version 2 on, a block with 64-bit times follows, and then a rule for times after its transitions.
     */
    if (!parse_zone_block(file.data, file_end, 4, &block) ||
        (file.data[4] && !parse_zone_block(block.end, file_end, 8, &block)))
        return false;
    size_t past_count =
        count_past_times(&block, block.transitions, block.transition_count, block.time_size, time);
    size_t type = past_count ? (unsigned char)block.type_indices[past_count - 1] : 0;
    if (type >= block.type_count)
        return false;
    bool uses_rule =
        past_count && past_count == block.transition_count && block.end[0] == '\n' && block.end[1] > ' ';
    *offset = uses_rule ? dlog_find_zone_rule_offset(block.end + 1, time)
                        : read_integer(block.types + type * ZONE_TYPE_SIZE, 4);
    size_t leap_size = block.time_size + 4;
    size_t leap_count = count_past_times(&block, block.leaps, block.leap_count, leap_size, time);
    *offset -= leap_count ? read_integer(block.leaps + leap_count * leap_size - 4, 4) : 0;
    return true;
}

static bool read_zone_file(struct dlog_io_worker *worker, const char *path, struct dlog_buffer *contents)
{
    enum { MAX_FILE_SIZE = 1 << 17 };
    struct stat status;
    int fd = dlog_io_open(worker, path, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
    if (fd < 0)
        return false;
    bool ok = dlog_io_stat(worker, fd, "", &status, AT_EMPTY_PATH) == 0 && status.st_size <= MAX_FILE_SIZE &&
              dlog_buffer_extend(contents, status.st_size + 1) &&
              dlog_io_read_at(worker, fd, contents->data, --contents->size, 0);
    dlog_io_close(worker, fd);
    return ok;
}

void dlog_get_local_time(int64_t time, const char *zone, const char *zone_directory, struct tm *result)
{
    char path[PATH_MAX];
    struct dlog_io_worker worker = {0};
    struct dlog_buffer contents = {0};
    int64_t offset = 0;
    const char *name = zone ? zone + (*zone == ':') : "/etc/localtime";
    bool has_directory = zone_directory && *zone_directory;
    if (*name == '/')
        snprintf(path, sizeof path, "%s", name);
    else
        snprintf(path, sizeof path, "%s/%s", has_directory ? zone_directory : "/usr/share/zoneinfo", name);
    /* A path that the user has chosen can be on a shared file system. */
    if (*name == '/' ? strcmp(name, "/etc/localtime") != 0 : has_directory)
        dlog_io_worker_start(&worker, path);
    if (!read_zone_file(&worker, path, &contents) ||
        !dlog_find_zone_file_offset((struct dlog_bytes){contents.data, contents.size}, time, &offset))
        offset = dlog_find_zone_rule_offset(name, time);
    dlog_io_worker_stop(&worker);
    dlog_buffer_free(&contents);
    split_time(time + offset, result);
}
