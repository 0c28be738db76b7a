#include "darshan-log/build/writer.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/config/log-path.h"
#include "darshan-log/format/module-table.h"

#include <errno.h>
#include <string.h>

enum { FLUSH_SIZE = 1 << 17, JOB_REGION = -1 };

static void write_to_file(struct dlog_writer *writer, const void *data, size_t size, uint64_t offset)
{
    if (!writer->error && !dlog_io_write_at(writer->output.worker, writer->output.fd, data, size, offset))
        writer->error = errno ? errno : EIO;
}

static uint64_t get_output_offset(const struct dlog_writer *writer)
{
    return writer->flushed_size + writer->deflater.output.size;
}

static void update_checksum(struct dlog_writer *writer)
{
    if (get_output_offset(writer) > writer->checksummed_size)
        writer->region_checksum = crc32_z(writer->region_checksum,
                                          (const Bytef *)writer->deflater.output.data +
                                              (writer->checksummed_size - writer->flushed_size),
                                          get_output_offset(writer) - writer->checksummed_size);
    writer->checksummed_size = get_output_offset(writer);
}

/* Writes the pending output if it has at least `min_size` bytes. A small log therefore needs only one write
 * call. */
static void flush_pending_output(struct dlog_writer *writer, size_t min_size)
{
    struct dlog_buffer *pending = &writer->deflater.output;
    if (pending->failed && !writer->error)
        writer->error = ENOMEM;
    if (pending->size < min_size)
        return;
    update_checksum(writer);
    write_to_file(writer, pending->data, pending->size, writer->flushed_size);
    writer->flushed_size += pending->size;
    pending->size = 0;
}

/* Reserves `header_size` bytes before the region, for a header whose values are known only when the region
 * ends. */
static void start_region(struct dlog_writer *writer, int region, size_t header_size)
{
    dlog_buffer_extend(&writer->deflater.output, header_size);
    writer->region = region;
    writer->region_start = writer->checksummed_size = get_output_offset(writer);
    writer->region_checksum = 0;
    writer->deflater.has_records =
        region != JOB_REGION && region < DLOG_REGIONS && dlog_modules[region].word_count;
}

static void fill_reserved_header(struct dlog_writer *writer, const void *data, size_t size, uint64_t offset)
{
    if (offset < writer->flushed_size)
        write_to_file(writer, data, size, offset);
    else if (!writer->deflater.output.failed)
        memcpy(writer->deflater.output.data + (offset - writer->flushed_size), data, size);
}

static void end_stream(struct dlog_writer *writer)
{
    if (writer->compressor)
        writer->deflater.output.failed |= !writer->compressor->flush(writer);
    else
        dlog_deflater_finish(&writer->deflater);
}

static void end_region(struct dlog_writer *writer)
{
    end_stream(writer);
    if (writer->deflater.output.failed)
        return;
    update_checksum(writer);
    struct dlog_extent extent = {writer->region_start, get_output_offset(writer) - writer->region_start};
    int region = writer->region;
    if (region >= DLOG_SLOTS && !extent.length) {
        writer->deflater.output.size -= sizeof(struct dlog_section);
        writer->checksummed_size = get_output_offset(writer);
    } else if (region >= DLOG_SLOTS) {
        struct dlog_section section = {writer->section_tag, writer->section_version, extent.length};
        fill_reserved_header(writer, &section, sizeof section, extent.offset - sizeof section);
        writer->checksum = crc32_z(writer->checksum, (const Bytef *)&section, sizeof section);
    } else if (region == DLOG_NAMES) {
        writer->header.names = extent;
    } else if (region != JOB_REGION && extent.length) {
        writer->header.modules[region] = extent;
        writer->header.versions[region] = dlog_modules[region].version;
    }
    if (extent.length)
        writer->checksum = crc32_combine(writer->checksum, writer->region_checksum, (z_off_t)extent.length);
    if (region < DLOG_SLOTS)
        writer->trailer_start = get_output_offset(writer);
    if (region == JOB_REGION)
        writer->header.names.offset = get_output_offset(writer);
    /* Flushing early ensures that reserving the next section header causes no flush, so that it can be
     * removed if the section stays empty. */
    flush_pending_output(writer, FLUSH_SIZE / 2);
}

static void initialize_writer(struct dlog_writer *writer)
{
    memset(writer, 0, sizeof *writer);
    memcpy(writer->header.format, DLOG_FORMAT, sizeof DLOG_FORMAT);
    memcpy(writer->header.trailer_mark, DLOG_TRAILER_MARK, sizeof writer->header.trailer_mark);
    writer->header.magic = DLOG_MAGIC;
    start_region(writer, JOB_REGION, sizeof writer->header);
}

void dlog_writer_open(struct dlog_writer *writer, const char *path, mode_t mode)
{
    initialize_writer(writer);
    if (!dlog_atomic_file_open(&writer->output, path, mode))
        writer->error = errno;
}

void dlog_writer_open_private(struct dlog_writer *writer, const char *path)
{
    char directory[PATH_MAX];
    struct stat status;
    struct dlog_io_worker *worker = &writer->worker;
    initialize_writer(writer);
    dlog_get_parent_directory(directory, path);
    dlog_io_worker_start(worker, directory);
    bool is_open = dlog_atomic_file_open_in_worker(&writer->output, worker, path, LOG_MODE);
    if (!is_open && errno == ENOENT) {
        dlog_create_dated_directories(worker, path);
        is_open = dlog_atomic_file_open_in_worker(&writer->output, worker, path, LOG_MODE);
    }
    writer->error = is_open ? 0 : errno;
    const char *directory_name = basename(directory);
    if (!writer->error && *directory_name && !directory_name[strspn(directory_name, "0123456789")] &&
        dlog_io_stat(worker, AT_FDCWD, directory, &status, 0) == 0 &&
        (status.st_mode & 07777) == DLOG_GROUP_DAY_DIRECTORY_MODE)
        DLOG_IO_CALL(worker, SYS_fchmod, writer->output.fd, 0440);
}

void dlog_writer_put_job(struct dlog_writer *writer, const struct dlog_job *job)
{
    char region[DLOG_JOB_REGION_SIZE];
    writer->header.partial = job->partial;
    dlog_writer_put(writer, region, dlog_job_encode(job, region));
}

void dlog_writer_begin_region(struct dlog_writer *writer, enum dlog_region region)
{
    end_region(writer);
    start_region(writer, region, (int)region >= DLOG_SLOTS ? sizeof(struct dlog_section) : 0);
    writer->section_tag = region;
    writer->section_version = dlog_modules[region].version;
}

void dlog_writer_begin_section(struct dlog_writer *writer, uint32_t tag, uint32_t version)
{
    end_region(writer);
    start_region(writer, DLOG_REGIONS, sizeof(struct dlog_section));
    writer->section_tag = tag;
    writer->section_version = version;
}

void dlog_writer_put(struct dlog_writer *writer, const void *data, size_t size)
{
    if (!writer->error && writer->compressor)
        writer->deflater.output.failed |= !writer->compressor->put(writer, data, size);
    else if (!writer->error)
        dlog_deflater_write(&writer->deflater, data, size);
    flush_pending_output(writer, FLUSH_SIZE);
}

void dlog_writer_append(void *context, const void *data, size_t size)
{
    struct dlog_writer *writer = context;
    for (size_t offset = 0, chunk_size; offset < size; offset += chunk_size) {
        chunk_size = MIN(size - offset, (size_t)FLUSH_SIZE);
        dlog_buffer_append(&writer->deflater.output, (const char *)data + offset, chunk_size);
        flush_pending_output(writer, FLUSH_SIZE);
    }
}

void dlog_writer_put_compressed(struct dlog_writer *writer, const void *data, size_t size)
{
    end_stream(writer);
    dlog_writer_append(writer, data, size);
}

void dlog_writer_put_chunk(void *writer, const void *data, size_t size)
{
    dlog_writer_put(writer, data, size);
}

void dlog_writer_put_compressed_chunk(void *writer, const void *data, size_t size)
{
    dlog_writer_put_compressed(writer, data, size);
}

/* Each chunk becomes a zlib stream with one stored (uncompressed) block. A remainder below MIN_STREAM_SIZE is
 * compressed normally. */
void dlog_writer_put_incompressible_chunk(void *writer, const void *data, size_t size)
{
    enum { MIN_STREAM_SIZE = 1 << 14 };
    for (uint16_t chunk_size; size >= MIN_STREAM_SIZE;
         size -= chunk_size, data = (const char *)data + chunk_size) {
        chunk_size = MIN(size, UINT16_MAX);
        const uint8_t stream_header[] = {
            0x78, 0x01, 1, chunk_size, chunk_size >> 8, ~chunk_size, ~chunk_size >> 8};
        uint32_t checksum = __builtin_bswap32(adler32_z(1, data, chunk_size));
        dlog_writer_put_compressed(writer, stream_header, sizeof stream_header);
        dlog_writer_put_compressed(writer, data, chunk_size);
        dlog_writer_put_compressed(writer, &checksum, sizeof checksum);
    }
    dlog_writer_put(writer, data, size);
}

/* Requires that no allocation has failed: otherwise the position can be less than the header's size, and
 * crc32_combine of zlib 1.2.12 and 1.2.13 never returns for a negative length. */
static void write_header_and_footer(struct dlog_writer *writer)
{
    struct dlog_footer footer = {.trailer_offset = writer->trailer_start};
    uLong checksum = crc32_z(0, (const Bytef *)&writer->header, sizeof writer->header);
    checksum = crc32_combine(checksum, writer->checksum,
                             (z_off_t)(get_output_offset(writer) - sizeof writer->header));
    footer.checksum = crc32_z(checksum, (const Bytef *)&footer, offsetof(struct dlog_footer, checksum));
    memcpy(footer.magic, DLOG_FOOTER_MAGIC, sizeof footer.magic);
    dlog_buffer_append(&writer->deflater.output, &footer, sizeof footer);
    fill_reserved_header(writer, &writer->header, sizeof writer->header, 0);
}

int dlog_writer_publish(struct dlog_writer *writer, enum dlog_if_exists if_exists)
{
    end_region(writer);
    if (!writer->deflater.output.failed)
        write_header_and_footer(writer);
    flush_pending_output(writer, 1);
    if (!writer->error && !dlog_atomic_file_publish(&writer->output, if_exists))
        writer->error = errno;
    dlog_writer_discard(writer);
    return writer->error;
}

void dlog_writer_discard(struct dlog_writer *writer)
{
    if (writer->compressor) /* the compressor can be reused, so it must not keep pending data */
        end_stream(writer);
    dlog_atomic_file_discard(&writer->output);
    dlog_io_worker_stop(&writer->worker);
    dlog_deflater_free(&writer->deflater);
}
