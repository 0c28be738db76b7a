#include "darshan-runtime/mpi/reduce/spool.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/build/trace-encode.h"
#include "darshan-log/state-file/directory.h"
#include "darshan-log/state-file/space.h"

enum { SPILL_THRESHOLD = 1 << 21 };

/* If the temporary file cannot be created or extended, all further data stays in memory. */
static void spill_to_file(struct drt_spool *spool, const char *state_root, struct dlog_buffer *buffer)
{
    char directory[PATH_MAX];
    if (buffer->size < SPILL_THRESHOLD || spool->file_failed)
        return;
    if (!spool->file_size)
        spool->fd = dlog_get_state_directory(directory, state_root, true)
                        ? dlog_sys_open(directory, O_TMPFILE | O_RDWR, 0600)
                        : -1;
    if (spool->fd >= 0 && dlog_has_free_space(spool->fd, buffer->size) &&
        dlog_write_at_offset(spool->fd, buffer->data, buffer->size, spool->file_size)) {
        spool->file_size += buffer->size;
        buffer->size = 0;
    } else {
        if (spool->fd >= 0 && !spool->file_size)
            dlog_sys_close(spool->fd);
        spool->file_failed = true;
    }
}

static void start_compression(struct drt_spool_writer *writer)
{
    struct dlog_buffer *uncompressed = &writer->spool->memory;
    dlog_deflater_write(&writer->deflater, uncompressed->data, uncompressed->size);
    writer->deflater.output.failed |= uncompressed->failed;
    dlog_buffer_free(uncompressed);
    writer->spool->is_deflated = true;
}

void drt_spool_append(void *context, const void *data, size_t size)
{
    struct drt_spool_writer *writer = context;
    struct drt_spool *spool = writer->spool;
    if (writer->may_deflate && !spool->is_deflated && spool->memory.size + size >= DRT_MIN_DEFLATE_SIZE)
        start_compression(writer);
    if (spool->is_deflated)
        dlog_deflater_write(&writer->deflater, data, size);
    else
        dlog_buffer_append(&spool->memory, data, size);
    spill_to_file(spool, writer->directory, spool->is_deflated ? &writer->deflater.output : &spool->memory);
}

struct drt_spool_writer drt_spool_begin(struct drt_spool *spool, enum dlog_region region,
                                        const char *directory)
{
    return (struct drt_spool_writer){
        spool, directory, !dlog_is_trailer_trace(region), {.has_records = dlog_modules[region].word_count}};
}

bool drt_spool_end(struct drt_spool_writer *writer)
{
    struct drt_spool *spool = writer->spool;
    if (spool->is_deflated) {
        dlog_deflater_finish(&writer->deflater);
        spool->memory = writer->deflater.output;
        writer->deflater.output = (struct dlog_buffer){0};
        dlog_deflater_free(&writer->deflater);
    }
    return !spool->memory.failed;
}

bool drt_spool_fill(struct drt_spool *spool, struct dlog_builder *builder, enum dlog_region region,
                    const char *directory)
{
    struct drt_spool_writer writer = drt_spool_begin(spool, region, directory);
    spool->packed_records = dlog_builder_get_packed_streams(builder, region);
    if (spool->packed_records.size)
        start_compression(&writer);
    dlog_builder_encode_records(builder, region, drt_spool_append, &writer);
    /* The EXACT trace is already encoded, so drt_gather_region streams it directly from the state file. */
    if (region != DLOG_EXACT)
        dlog_encode_traces(builder, region, drt_spool_append, &writer);
    return drt_spool_end(&writer);
}

bool drt_spool_read(const struct drt_spool *spool, char buffer[DRT_TREE_CHUNK_SIZE], dlog_sink *sink,
                    void *context)
{
    for (uint64_t offset = 0; offset < spool->file_size;) {
        long size = dlog_syscall(SYS_pread64, spool->fd, buffer,
                                 MIN(spool->file_size - offset, (uint64_t)DRT_TREE_CHUNK_SIZE), offset);
        if (size <= 0)
            return false;
        sink(context, buffer, size);
        offset += size;
    }
    if (spool->memory.size)
        sink(context, spool->memory.data, spool->memory.size);
    if (spool->packed_records.size)
        sink(context, spool->packed_records.data, spool->packed_records.size);
    return true;
}

void drt_spool_free(struct drt_spool *spool)
{
    if (spool->file_size)
        dlog_sys_close(spool->fd);
    dlog_buffer_free(&spool->memory);
}
