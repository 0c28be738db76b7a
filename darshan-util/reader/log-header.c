#include "darshan-util/reader/log-header.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/reader/read-errors.h"
#include "darshan-util/reader/reader-state.h"
#include "darshan-util/reader/region-access.h"

#include <inttypes.h>
#include <string.h>

enum { OLD_SLOT_COUNT = 16 };

/* The header of formats 3.00 to 3.21. */
struct old_header {
    char format[8];
    int64_t magic;
    uint8_t method;
    uint32_t partial;
    struct dlog_extent names, modules[OLD_SLOT_COUNT];
    uint32_t versions[OLD_SLOT_COUNT];
};

static const struct {
    char text[8];
    int version;
} formats[] = {{"3.00", 300}, {"3.10", 310}, {"3.20", 320}, {"3.21", 321}, {"3.41", 341}};

bool dlog_reader_is_byte_swapped(const struct dlog_reader *log)
{
    return log->byte_swapped;
}

bool dlog_reader_has_old_format(const struct dlog_reader *log)
{
    return log->format_version < 341;
}

static void report_truncated_header(struct dlog_reader *log, size_t min_size)
{
    dlog_reader_append_error(log, "header: truncated: the file has %" PRIu64 " bytes, expected at least %zu",
                             log->source.size, min_size);
}

static void report_unknown_format(struct dlog_reader *log, const struct dlog_header *header, bool has_magic)
{
    const char *text = header->format;
    bool is_version_number =
        text[0] >= '0' && text[0] <= '9' && text[1] == '.' && !text[4] && strspn(text + 2, "0123456789") == 2;
    if (!log->source.size)
        dlog_reader_append_error(log, "the file is empty");
    else if (!memcmp(text, "\x1f\x8b", 2) ||
             !memcmp(text, "BZh", 3)) /* Darshan 2 compressed the header too. */
        dlog_reader_append_error(
            log, "this is a gzip or bzip2 file: either a Darshan 2.x log, which only Darshan 2's "
                 "tools read, or a later log that must be decompressed first");
    else if (is_version_number && text[0] < '3')
        dlog_reader_append_error(
            log, "this is a Darshan %c.x log (format %s), which only Darshan 2's tools read", text[0], text);
    else if (has_magic)
        dlog_reader_append_error(log, "header: format is \"%.8s\", expected 3.00, 3.10, 3.20, 3.21 or 3.41",
                                 text);
    else if (log->source.size < offsetof(struct dlog_header, method) && text[0] == '3')
        report_truncated_header(log, sizeof(struct old_header));
    else
        dlog_reader_append_error(log, "%s magic number is 0x%" PRIx64 ", expected 0x%x in either byte order",
                                 is_version_number ? "header:" : "this is not a Darshan log: the",
                                 (uint64_t)header->magic, DLOG_MAGIC);
}

/* Sets the format version and the byte order. All formats begin with the same two fields. */
static bool detect_format(struct dlog_reader *log, const struct dlog_header *header)
{
    log->byte_swapped = header->magic != DLOG_MAGIC;
    bool has_magic = dlog_convert_uint64(log, header->magic) == DLOG_MAGIC;
    for (size_t i = 0; has_magic && i < DLOG_ARRAY_LENGTH(formats); i++) {
        if (!strncmp(header->format, formats[i].text, sizeof header->format)) {
            log->format_version = formats[i].version;
            memcpy(log->job_info.format, formats[i].text, sizeof log->job_info.format);
            return true;
        }
    }
    report_unknown_format(log, header, has_magic);
    return false;
}

/* `extent` and `version` are in the log's byte order. */
static void set_region(struct dlog_reader *log, int region, struct dlog_extent extent, uint32_t version,
                       bool partial)
{
    log->regions[region].offset = dlog_convert_uint64(log, extent.offset);
    log->regions[region].info = (struct dlog_region_info){dlog_convert_uint64(log, extent.length),
                                                          dlog_convert_uint32(log, version), partial};
}

static void locate_regions_in_old_header(struct dlog_reader *log, const struct old_header *header)
{
    uint32_t partial = dlog_convert_uint32(log, header->partial);
    set_region(log, DLOG_NAMES, header->names, 0, false);
    for (int slot = 1; slot < OLD_SLOT_COUNT; slot++) {
        /* Format 3.20 inserted H5D into the list of module ids, and format 3.41 inserted PNETCDF_VAR. */
        int region = slot + (log->format_version < 320 && slot >= DLOG_H5D);
        region += region >= DLOG_PNETCDF_VAR;
        set_region(log, region, header->modules[slot], header->versions[slot], partial >> slot & 1);
    }
}

static void locate_regions(struct dlog_reader *log, const struct dlog_header *header)
{
    uint64_t partial = dlog_convert_uint64(log, header->partial);
    set_region(log, DLOG_NAMES, header->names, 0, false);
    for (int slot = 1; slot < DLOG_SLOTS; slot++)
        set_region(log, slot, header->modules[slot], header->versions[slot], partial >> slot & 1);
    log->job_info.has_trailer = !memcmp(header->trailer_mark, DLOG_TRAILER_MARK, sizeof header->trailer_mark);
}

/* The header has no entry for the job region. It lies between the header and the first other region. */
static void locate_job_region(struct dlog_reader *log, uint64_t header_size)
{
    uint64_t end = 0;
    for (int region = DLOG_NAMES; !end && region < DLOG_SLOTS; region++)
        end = log->regions[region].offset;
    end = end ?: log->source.size;
    log->regions[DLOG_JOB_REGION].offset = header_size;
    log->regions[DLOG_JOB_REGION].info.stored_size = log->job_info.stored_size =
        end > header_size ? end - header_size : 0;
}

/* Returns false, after reporting it, if the file ends before `region` does. */
static bool check_region_bounds(struct dlog_reader *log, int region)
{
    if (!dlog_reader_is_region_truncated(log, region))
        return true;
    dlog_reader_set_region_error(
        log, region,
        "truncated: it has %" PRIu64 " bytes at offset %" PRIu64 ", but the file size is %" PRIu64,
        log->regions[region].info.stored_size, log->regions[region].offset, log->source.size);
    return false;
}

bool dlog_reader_read_header(struct dlog_reader *log)
{
    union {
        struct dlog_header current;
        struct old_header old;
    } header = {0};
    if (!dlog_source_copy_bytes(&log->source, 0, MIN(log->source.size, sizeof header), &header)) {
        dlog_reader_append_error(log, "header: read failed: %m");
        return false;
    }
    if (!detect_format(log, &header.current))
        return false;
    size_t header_size = dlog_reader_has_old_format(log) ? sizeof header.old : sizeof header.current;
    enum dlog_method method = log->job_info.method = header.current.method;
    if (log->source.size < header_size)
        report_truncated_header(log, header_size);
    else if (method > DLOG_UNCOMPRESSED)
        dlog_reader_append_error(log, "header: compression method is %d, expected 0 to %d", method,
                                 DLOG_UNCOMPRESSED);
    else if (!dlog_codec_supports_method(method))
        dlog_reader_append_error(log,
                                 "header: compression method is bzip2, but this build has no bzip2 support");
    if (*log->error)
        return false;
    if (dlog_reader_has_old_format(log))
        locate_regions_in_old_header(log, &header.old);
    else
        locate_regions(log, &header.current);
    locate_job_region(log, header_size);
    if (!check_region_bounds(log, DLOG_JOB_REGION))
        return false;
    /* Only the first truncated region is reported. */
    for (int region = DLOG_NAMES; region < DLOG_SLOTS && check_region_bounds(log, region);)
        region++;
    return true;
}
