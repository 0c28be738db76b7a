/* Builds or updates the index of a tree of logs. */
#ifndef DARSHAN_UTIL_ARCHIVE_INDEX_INDEXER_H
#define DARSHAN_UTIL_ARCHIVE_INDEX_INDEXER_H

#include "darshan-util/support/error.h"

#include <stddef.h>
#include <stdint.h>

enum { ARCHIVE_MAX_THREADS = 256 };

struct archive_index_stats {
    int64_t indexed_count, unchanged_count, skipped_count;
    double elapsed_seconds; /* excluding any wait for another indexer */
    /* The following members are set only when the indexer finishes. */
    int64_t ignored_file_count; /* regular files that are not named *.darshan */
    int64_t missing_job_count;  /* jobs that stay in the index although their logs no longer exist */
    bool listing_failed;        /* a directory could be read only in part */
};

/* The handlers and callbacks are optional. They can be called on any thread, but the two callbacks never run
 * concurrently. */
struct archive_index_options {
    const char *root, *database_path;
    int thread_count;      /* up to ARCHIVE_MAX_THREADS; 0 for one on each available CPU */
    size_t max_log_memory; /* bytes; a log whose analysis needs more is skipped */
    bool prune;            /* delete the jobs whose logs no longer exist */
    const struct dlog_message_handler *warnings;
    const struct dlog_message_handler *wait_notices; /* see archive_open_for_writing */
    void (*on_skipped)(void *context, const char *path, const char *reason);
    void (*on_commit)(void *context,
                      const struct archive_index_stats *stats); /* not called for the last commit */
    void *context;
};

/* Reads the logs that are new or have changed, and commits twice a second. Skipped files are not a failure.
 * After a failure, the index contains the jobs of all earlier commits. */
bool archive_index_logs(const struct archive_index_options *options, struct archive_index_stats *stats,
                        struct dlog_error *error);

#endif
