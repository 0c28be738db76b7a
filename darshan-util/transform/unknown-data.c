#include "darshan-util/transform/unknown-data.h"
#include "darshan-util/reader/log-trailer.h"
#include "darshan-util/reader/region-access.h"

#include <inttypes.h>

void dlog_copy_unknown_sections(const struct dlog_reader *log, struct dlog_writer *writer)
{
    const struct dlog_unknown_section *sections = dlog_reader_get_unknown_sections(log);
    for (int i = 0; !writer->error && i < dlog_reader_job(log)->unknown_sections; i++) {
        dlog_writer_begin_section(writer, sections[i].tag, sections[i].version);
        int error =
            dlog_reader_copy_extent(log, sections[i].extent, dlog_writer_put_compressed_chunk, writer);
        writer->error = writer->error ?: error;
    }
}

void dlog_warn_of_omitted_sections(const struct dlog_reader *log, const char *path, const char *reason,
                                   const struct dlog_message_handler *warnings)
{
    const struct dlog_unknown_section *sections = dlog_reader_get_unknown_sections(log);
    for (int i = 0; i < dlog_reader_job(log)->unknown_sections; i++)
        dlog_report_message(warnings,
                            "%s: the trailer section with the unknown tag %" PRIu32 " (%" PRIu64
                            " bytes) is omitted, because %s",
                            path, sections[i].tag, sections[i].extent.length, reason);
}

void dlog_warn_of_omitted_modules(const struct dlog_reader *log, const char *path,
                                  const struct dlog_message_handler *warnings)
{
    for (int region = DLOG_POSIX; region < DLOG_SLOTS; region++)
        if (!dlog_region_name(region) && dlog_reader_has_region(log, region))
            dlog_report_message(warnings,
                                "%s: module %d (%" PRIu64
                                " bytes) is omitted, because this release does not know its "
                                "record layout",
                                path, region, dlog_reader_region(log, region)->stored_size);
}
