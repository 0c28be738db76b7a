/* The definition of struct dlog_reader. Only reader/ and events/ include this header. */
#ifndef DARSHAN_UTIL_READER_READER_STATE_H
#define DARSHAN_UTIL_READER_READER_STATE_H

#include "darshan-log/base/hash-map.h"
#include "darshan-log/format/job.h"
#include "darshan-util/include/darshan-reader.h"
#include "darshan-util/reader/region-stream.h"
#include "darshan-util/support/arena.h"

/* The index of the job region in `regions`. The format gives it no id. */
enum { DLOG_JOB_REGION = DLOG_REGIONS };

struct dlog_stored_region {
    struct dlog_region_info info;
    uint64_t offset;
    bool has_error;                   /* an error has been reported for this region */
    uint64_t valid_content_size;      /* if `has_error` is set, reading stops after this many bytes */
    struct dlog_readahead *readahead; /* started by dlog_reader_prefetch, until the region is selected */
};

/* The position in the selected region. */
struct dlog_record_cursor {
    enum dlog_region region;
    dlog_word *(*read_record)(struct dlog_reader *log); /* null after the last record */
    const struct dlog_old_layout *old_layout;
    size_t record_size;
    uint64_t record_index;
    int64_t remaining_segments[2]; /* unread segment counts of the current DXT record, by direction */
    double first_bin_seconds;      /* the bin width and bin count of the region's first heat map */
    int64_t first_bin_count;
};

struct dlog_reader {
    /* The public view of `job`. It must be first: PyDarshan reads the format string through the handle. */
    struct dlog_job_info job_info;
    void *job_info_memory;      /* the arrays and strings of `job_info` */
    const char *split_metadata; /* copy of `job.metadata` with a NUL after each key and value */
    int format_version;         /* the format as an integer: 341 for "3.41" */
    bool owns_fd, byte_swapped;
    bool may_use_threads; /* never set through the public API, whose caller might fork */
    bool has_apmpi_sync_times;
    bool pattern_limits_checked; /* the PATTERN section is within the limits for all ranks together */
    struct dlog_source source;
    struct dlog_stored_region regions[DLOG_REGIONS + 1];
    struct dlog_unknown_section *unknown_sections; /* array of length `job_info.unknown_sections` */

    struct dlog_stream stream;
    struct dlog_record_cursor cursor;
    void *record_buffer; /* holds a record that cannot be returned from the stream's window */
    size_t record_buffer_size;

    bool names_loaded;
    struct dlog_hash_map names; /* maps a record id to its struct dlog_name */
    struct dlog_arena name_arena;
    size_t predicted_name_index; /* records usually have the same order as their names */

    char error[DLOG_ERROR_SIZE];
    struct dlog_job job;
};

static inline void dlog_swap_words(void *words, size_t count)
{
    for (uint64_t *word = words; count--; word++)
        *word = __builtin_bswap64(*word);
}

/* These two functions convert a number from the log's byte order to the host's. */
static inline uint32_t dlog_convert_uint32(const struct dlog_reader *log, uint32_t value)
{
    return log->byte_swapped ? __builtin_bswap32(value) : value;
}

static inline uint64_t dlog_convert_uint64(const struct dlog_reader *log, uint64_t value)
{
    return log->byte_swapped ? __builtin_bswap64(value) : value;
}

#endif
