#include "darshan-util/reader/log-trailer.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/reader/read-errors.h"
#include "darshan-util/reader/reader-state.h"
#include "darshan-util/reader/region-access.h"
#include "darshan-util/support/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SECTION_COUNT = 4096, MESSAGE_SIZE = 160 };

/* `offset` is that of the section's content. Of two sections with the same known tag, the first is used. */
static void add_section(struct dlog_reader *log, struct dlog_section section, uint64_t offset)
{
    if (section.tag >= DLOG_REGIONS) {
        if (!DLOG_ARRAY_APPEND(
                log->unknown_sections, log->job_info.unknown_sections,
                (struct dlog_unknown_section){section.tag, section.version, {offset, section.length}}))
            dlog_reader_append_error(log, "trailer: out of memory for the section with tag %" PRIu32,
                                     section.tag);
    } else if (!log->regions[section.tag].offset) {
        log->regions[section.tag].offset = offset;
        log->regions[section.tag].info = (struct dlog_region_info){section.length, section.version};
    }
}

/* Adds the sections from `offset` on. Returns false, with the reason in `error`, unless they end exactly at
 * `end`; the sections before the error stay readable. */
static bool locate_sections(struct dlog_reader *log, uint64_t offset, uint64_t end, char error[MESSAGE_SIZE])
{
    struct dlog_section section;
    *error = '\0';
    for (int count = 0; !*error && offset != end; count++) {
        if (offset > end || end - offset < sizeof section) {
            snprintf(error, MESSAGE_SIZE,
                     "section header at offset %" PRIu64 " extends past the footer at %" PRIu64, offset, end);
        } else if (count == MAX_SECTION_COUNT) {
            snprintf(error, MESSAGE_SIZE, "section count is at least %d, expected at most %d", count + 1,
                     MAX_SECTION_COUNT);
        } else if (!dlog_source_copy_bytes(&log->source, offset, sizeof section, &section)) {
            snprintf(error, MESSAGE_SIZE, "cannot read the section header at offset %" PRIu64 ": %m", offset);
        } else if (section.tag < DLOG_SLOTS) {
            snprintf(error, MESSAGE_SIZE,
                     "section at offset %" PRIu64 ": tag is %" PRIu32 ", expected at least %d", offset,
                     section.tag, DLOG_SLOTS);
        } else {
            offset += sizeof section;
            add_section(log, section, offset);
            if (section.length > end - offset)
                snprintf(error, MESSAGE_SIZE,
                         "section with tag %" PRIu32 ": length is %" PRIu64 ", expected at most %" PRIu64,
                         section.tag, section.length, end - offset);
            offset += section.length;
        }
    }
    return !*error;
}

/* Returns the offset at which the last region before the trailer ends. */
static uint64_t find_trailer_offset(const struct dlog_reader *log)
{
    uint64_t end = log->regions[DLOG_JOB_REGION].offset + log->job_info.stored_size;
    for (const struct dlog_stored_region *stored = log->regions; stored < log->regions + DLOG_SLOTS; stored++)
        if (stored->info.stored_size)
            end = MAX(end, stored->offset + stored->info.stored_size);
    return end;
}

/* Decompresses every region. The checksums of the compressed streams show which regions are corrupt, and how
 * much of their content is still valid. */
static void find_corrupt_regions(struct dlog_reader *log)
{
    struct dlog_stream *stream = &log->stream;
    for (int region = 0; region <= DLOG_JOB_REGION; region++) {
        dlog_reader_begin_region(log, stream, region);
        while (dlog_stream_peek(stream, 1))
            stream->window_start = stream->window_end;
        if (*stream->error) {
            dlog_reader_set_region_error(log, region, "%s", stream->error);
            log->regions[region].valid_content_size = stream->verified_size;
        }
    }
}

void dlog_reader_read_trailer(struct dlog_reader *log)
{
    char section_error[MESSAGE_SIZE];
    struct dlog_footer footer;
    uint64_t footer_offset = log->source.size - sizeof footer;
    bool has_footer = dlog_source_copy_bytes(&log->source, footer_offset, sizeof footer, &footer) &&
                      !memcmp(footer.magic, DLOG_FOOTER_MAGIC, sizeof footer.magic);
    if (!has_footer && !log->job_info.has_trailer)
        return;
    log->job_info.has_trailer = true;
    if (!has_footer) {
        if (!*log->error)
            dlog_reader_append_error(log,
                                     "trailer: truncated or corrupt: the file of %" PRIu64
                                     " bytes does not end with the magic \"" DLOG_FOOTER_MAGIC "\"",
                                     log->source.size);
        locate_sections(log, find_trailer_offset(log), log->source.size, section_error);
        return;
    }
    bool sections_valid = locate_sections(log, footer.trailer_offset, footer_offset, section_error);
    uint32_t checksum;
    if (!dlog_source_compute_checksum(&log->source, footer_offset + offsetof(struct dlog_footer, checksum),
                                      log->may_use_threads, &checksum)) {
        dlog_reader_append_error(log, "trailer: cannot read the file to verify its CRC-32: %m");
    } else if (checksum != footer.checksum) {
        find_corrupt_regions(log);
        if (!*log->error)
            dlog_reader_append_error(log,
                                     "trailer: CRC-32 of the file is 0x%08" PRIx32 ", expected 0x%08" PRIx32
                                     "; the header, the trailer or the framing of a region is corrupt",
                                     checksum, footer.checksum);
    } else if (!sections_valid) {
        dlog_reader_append_error(log, "trailer: %s", section_error);
    }
}

const struct dlog_unknown_section *dlog_reader_get_unknown_sections(const struct dlog_reader *log)
{
    return log->unknown_sections;
}
