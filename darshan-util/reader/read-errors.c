#include "darshan-util/reader/read-errors.h"
#include "darshan-util/reader/reader-state.h"
#include "darshan-util/reader/region-access.h"

#include <stdio.h>
#include <string.h>

void dlog_reader_append_error(struct dlog_reader *log, const char *format, ...)
{
    enum { MIN_FREE_SPACE = 128 };
    size_t length = strlen(log->error);
    if (length > DLOG_ERROR_SIZE - MIN_FREE_SPACE)
        return;
    char *end = stpcpy(log->error + length, length ? "; " : "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(end, log->error + DLOG_ERROR_SIZE - end, format, arguments);
    va_end(arguments);
}

/* Returns null for a module id that is not assigned. */
static const char *get_region_label(int region)
{
    return region == DLOG_JOB_REGION ? "job"
           : region == DLOG_NAMES    ? "name"
           : region == DLOG_EXACT    ? "EXACT"
           : region == DLOG_PATTERN  ? "PATTERN"
                                     : dlog_region_name(region);
}

void dlog_reader_set_region_error_v(struct dlog_reader *log, int region, const char *format,
                                    va_list arguments)
{
    struct dlog_stored_region *stored = &log->regions[region];
    if (stored->has_error)
        return;
    stored->has_error = true;
    stored->valid_content_size = UINT64_MAX;
    char message[DLOG_ERROR_SIZE];
    vsnprintf(message, sizeof message, format, arguments);
    const char *label = get_region_label(region);
    if (label)
        dlog_reader_append_error(log, "%s region: %s", label, message);
    else
        dlog_reader_append_error(log, "region of module %d: %s", region, message);
}

void dlog_reader_set_region_error(struct dlog_reader *log, int region, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    dlog_reader_set_region_error_v(log, region, format, arguments);
    va_end(arguments);
}

bool dlog_reader_has_region_error(const struct dlog_reader *log, enum dlog_region region)
{
    return log->regions[region].has_error || dlog_reader_is_region_truncated(log, region);
}

const char *dlog_reader_error(const struct dlog_reader *log)
{
    return *log->error ? log->error : NULL;
}
