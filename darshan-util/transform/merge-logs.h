/* Merges several logs into one. */
#ifndef DARSHAN_UTIL_TRANSFORM_MERGE_LOGS_H
#define DARSHAN_UTIL_TRANSFORM_MERGE_LOGS_H

#include "darshan-log/build/writer.h"
#include "darshan-util/support/error.h"

struct dlog_merge_options {
    bool reduce_shared;  /* the records of a file that all ranks used become one shared record */
    bool salvage;        /* an unreadable or corrupt input does not fail the merge; its intact part is used */
    int64_t end_seconds; /* the job's end time since the epoch, or 0 to derive it from the inputs */
    const struct dlog_message_handler *warnings;
    const struct dlog_message_handler
        *input_errors; /* receives one message for each unreadable or corrupt input */
};

/* Merges the logs at `paths` into `writer`. The path "-" is standard input. The caller opens and publishes
 * `writer`, and publishing reports any write error. Modules and trailer sections of later releases have no
 * known merge rule, so they are omitted, each with a warning. */
bool dlog_merge_logs(char *const *paths, size_t path_count, const struct dlog_merge_options *options,
                     struct dlog_writer *writer, struct dlog_error *error);

#endif
