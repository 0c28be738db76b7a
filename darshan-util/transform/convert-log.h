/* Rewrites a log in the current format, one region at a time, optionally anonymized or filtered. */
#ifndef DARSHAN_UTIL_TRANSFORM_CONVERT_LOG_H
#define DARSHAN_UTIL_TRANSFORM_CONVERT_LOG_H

#include "darshan-log/build/writer.h"
#include "darshan-util/transform/anonymize.h"

struct dlog_convert_options {
    enum dlog_method method; /* DLOG_BZIP2 needs a writer with the compressor of compressor.h */
    struct dlog_anonymize_options anonymize;
    bool reset_metadata;                 /* removes all metadata except lib_ver */
    const struct dlog_pair *annotations; /* metadata to add, after any reset */
    size_t annotation_count;
    bool add_dxt;              /* writes an exact or pattern trace as DXT records too */
    const uint64_t *only_file; /* if not null, keeps only the records with this id, and its trace as DXT */
    const struct dlog_message_handler *warnings;
};

/* Writes `log`, which messages call `path`, to `writer`. The caller opens and publishes `writer`, and
 * publishing reports any write error. Trailer sections of later releases are copied, unless the log is
 * anonymized or filtered; then each gets a warning. Returns false if the log is corrupt or an option cannot
 * be applied. */
bool dlog_convert_log(struct dlog_reader *log, const char *path, const struct dlog_convert_options *options,
                      struct dlog_writer *writer, struct dlog_error *error);

#endif
