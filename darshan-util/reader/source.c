#include "darshan-util/reader/source.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/support/task.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { MAX_BUFFERED_FILE_SIZE = 1 << 16, MAX_PIPE_INPUT_SIZE = 1 << 30 };

static bool read_exactly(int fd, char *buffer, size_t size, uint64_t offset)
{
    for (size_t total = 0; total < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(pread(fd, buffer + total, size - total, (off_t)(offset + total)));
        if (count == 0)
            errno = ENODATA;
        if (count <= 0)
            return false;
        total += count;
    }
    return true;
}

static bool read_pipe(struct dlog_source *source)
{
    for (size_t capacity = 0;;) {
        /* Every supported log begins with the "3" of its format version. Other input, such as /dev/zero,
         * could be infinite, so reading stops and the header check reports the error. */
        if (source->size && *source->contents != '3')
            return true;
        if (source->size == capacity) {
            capacity = capacity ? 2 * capacity : MAX_BUFFERED_FILE_SIZE;
            errno = EFBIG;
            char *contents = capacity > MAX_PIPE_INPUT_SIZE ? NULL : realloc(source->contents, capacity);
            if (!contents)
                return false;
            source->contents = contents;
        }
        ssize_t count =
            TEMP_FAILURE_RETRY(read(source->fd, source->contents + source->size, capacity - source->size));
        if (count <= 0)
            return count == 0;
        source->size += count;
    }
}

bool dlog_source_open(struct dlog_source *source, int fd)
{
    struct stat status;
    *source = (struct dlog_source){.fd = fd};
    if (fstat(fd, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return read_pipe(source);
    source->size = status.st_size;
    if (source->size > MAX_BUFFERED_FILE_SIZE)
        return true;
    source->contents = malloc(source->size + 1);
    return source->contents && read_exactly(fd, source->contents, source->size, 0);
}

const void *dlog_source_get_bytes(const struct dlog_source *source, uint64_t offset, size_t size,
                                  void *buffer)
{
    if (offset > source->size || size > source->size - offset) {
        errno = ENODATA;
        return NULL;
    }
    if (source->contents)
        return source->contents + offset;
    return read_exactly(source->fd, buffer, size, offset) ? buffer : NULL;
}

bool dlog_source_copy_bytes(const struct dlog_source *source, uint64_t offset, size_t size, void *destination)
{
    const void *bytes = dlog_source_get_bytes(source, offset, size, destination);
    if (bytes && bytes != destination)
        memcpy(destination, bytes, size);
    return bytes != NULL;
}

struct checksum_range {
    const struct dlog_source *source;
    uint64_t start, end;
    uint32_t checksum;
    int error; /* errno of a failed read */
    struct dlog_task task;
};

static void compute_range_checksum(void *context)
{
    struct checksum_range *range = context;
    char buffer[1 << 16];
    for (uint64_t offset = range->start; offset < range->end; offset += sizeof buffer) {
        size_t size = MIN(range->end - offset, sizeof buffer);
        const void *bytes = dlog_source_get_bytes(range->source, offset, size, buffer);
        if (!bytes) {
            range->error = errno;
            return;
        }
        range->checksum = libdeflate_crc32(range->checksum, bytes, size);
    }
}

bool dlog_source_compute_checksum(const struct dlog_source *source, uint64_t size, bool may_use_threads,
                                  uint32_t *checksum)
{
    enum { MAX_RANGE_COUNT = 4, BYTES_PER_THREAD = 1 << 21 };
    struct checksum_range ranges[MAX_RANGE_COUNT];
    uint64_t range_count = may_use_threads ? MIN(1 + size / BYTES_PER_THREAD, MAX_RANGE_COUNT) : 1;
    /* The calling thread computes range 0, after it has started the others. */
    for (uint64_t i = range_count; i--;) {
        ranges[i] = (struct checksum_range){source, size * i / range_count, size * (i + 1) / range_count};
        if (i)
            dlog_task_start(&ranges[i].task, compute_range_checksum, &ranges[i]);
        else
            compute_range_checksum(&ranges[i]);
    }
    int error = 0;
    *checksum = 0;
    for (struct checksum_range *range = ranges; range < ranges + range_count; range++) {
        dlog_task_free(&range->task);
        error = error ?: range->error;
        *checksum = crc32_combine(*checksum, range->checksum, (z_off_t)(range->end - range->start));
    }
    if (error)
        errno = error;
    return !error;
}

void dlog_source_close(struct dlog_source *source)
{
    free(source->contents);
}
