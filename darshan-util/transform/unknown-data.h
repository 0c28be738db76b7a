/* Copies, or warns about, the modules and trailer sections that later releases add to a log. */
#ifndef DARSHAN_UTIL_TRANSFORM_UNKNOWN_DATA_H
#define DARSHAN_UTIL_TRANSFORM_UNKNOWN_DATA_H

#include "darshan-log/build/writer.h"
#include "darshan-util/include/darshan-reader.h"
#include "darshan-util/support/error.h"

/* Copies the trailer sections with unknown tags, byte for byte. Call this after the last known region is
 * written. A failure is stored in `writer->error`. */
void dlog_copy_unknown_sections(const struct dlog_reader *log, struct dlog_writer *writer);

/* Reports one warning for each trailer section with an unknown tag. `reason` completes "is omitted, because",
 * and `path` names `log`. */
void dlog_warn_of_omitted_sections(const struct dlog_reader *log, const char *path, const char *reason,
                                   const struct dlog_message_handler *warnings);

/* Reports one warning for each module with an unassigned id. Such a module cannot be copied: its records are
 * in the byte order and the compression method of `log`, which the new log need not have. */
void dlog_warn_of_omitted_modules(const struct dlog_reader *log, const char *path,
                                  const struct dlog_message_handler *warnings);

#endif
