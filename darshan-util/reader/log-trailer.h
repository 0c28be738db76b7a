/* Reads the trailer of a log: locates its sections, and verifies the checksum of the whole file. */
#ifndef DARSHAN_UTIL_READER_LOG_TRAILER_H
#define DARSHAN_UTIL_READER_LOG_TRAILER_H

#include "darshan-util/include/darshan-reader.h"

/* A section whose tag was assigned by a later release. */
struct dlog_unknown_section {
    uint32_t tag, version;
    struct dlog_extent extent;
};

/* Does nothing if the log has no trailer. Errors are appended to the reader's error text. */
void dlog_reader_read_trailer(struct dlog_reader *log);

/* Returns an array of dlog_reader_job(log)->unknown_sections elements, in file order. */
const struct dlog_unknown_section *dlog_reader_get_unknown_sections(const struct dlog_reader *log);

#endif
