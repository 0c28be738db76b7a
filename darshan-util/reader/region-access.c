#include "darshan-util/reader/region-access.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/reader/read-errors.h"
#include "darshan-util/reader/readahead.h"
#include "darshan-util/reader/reader-state.h"

#include <errno.h>

const struct dlog_region_info *dlog_reader_region(const struct dlog_reader *log, enum dlog_region region)
{
    static const struct dlog_region_info absent;
    return (unsigned)region < DLOG_REGIONS ? &log->regions[region].info : &absent;
}

bool dlog_reader_is_region_truncated(const struct dlog_reader *log, int region)
{
    const struct dlog_stored_region *stored = &log->regions[region];
    uint64_t file_size = log->source.size, size = stored->info.stored_size;
    return size && (stored->offset > file_size || size > file_size - stored->offset);
}

void dlog_reader_begin_region(struct dlog_reader *log, struct dlog_stream *stream, int region)
{
    const struct dlog_stored_region *stored = &log->regions[region];
    bool in_trailer = region >= DLOG_SLOTS && region != DLOG_JOB_REGION;
    dlog_stream_begin(stream, &log->source, in_trailer ? DLOG_ZLIB : log->job_info.method,
                      (struct dlog_extent){stored->offset, stored->info.stored_size});
    if (stored->has_error)
        stream->max_content_size = stored->valid_content_size;
}

void dlog_reader_check_region_end(struct dlog_reader *log, const struct dlog_stream *stream, int region,
                                  bool expected_more)
{
    size_t unread_size = dlog_stream_get_unread_size(stream);
    /* A truncated file was reported when it was opened. */
    if (*stream->error)
        dlog_reader_set_region_error(log, region, "%s", stream->error);
    else if (!stream->truncated && (expected_more || unread_size))
        dlog_reader_set_region_error(
            log, region, "the content ends inside a record: %zu bytes remain, and the next read needs %zu",
            unread_size, stream->requested_size);
}

void dlog_reader_prefetch(struct dlog_reader *log, enum dlog_region region)
{
    enum { MIN_READAHEAD_SIZE = 1 << 18 }; /* below this size, thread overhead exceeds the speedup */
    struct dlog_stored_region *stored = &log->regions[region];
    if (!log->may_use_threads || stored->readahead || stored->info.stored_size < MIN_READAHEAD_SIZE)
        return;
    struct dlog_stream stream = {0};
    dlog_reader_begin_region(log, &stream, region);
    stored->readahead = dlog_readahead_start(&stream);
}

struct dlog_extent dlog_reader_get_extent(const struct dlog_reader *log, enum dlog_region region)
{
    return (struct dlog_extent){log->regions[region].offset, log->regions[region].info.stored_size};
}

int dlog_reader_copy_extent(const struct dlog_reader *log, struct dlog_extent extent,
                            void (*sink)(void *context, const void *data, size_t size), void *context)
{
    char buffer[1 << 16];
    for (uint64_t copied = 0; copied < extent.length; copied += sizeof buffer) {
        size_t size = MIN(extent.length - copied, sizeof buffer);
        const void *bytes = dlog_source_get_bytes(&log->source, extent.offset + copied, size, buffer);
        if (!bytes)
            return errno;
        sink(context, bytes, size);
    }
    return 0;
}
