/* libFuzzer target: reads all records of a log, merges the log with itself, and reads the result.
 *
 * A mutated log rarely passes zlib's checksum. An input that does not begin with "3" is therefore treated as
 * the uncompressed content of one region, preceded by three bytes: the region id, the version, and the job's
 * end time with the byte order in bit 0. */
#include "darshan-util/analysis/totals.h"
#include "darshan-util/reader/reader-state.h"
#include "darshan-util/transform/load-log.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

static void write_all(int fd, const void *data, size_t size)
{
    if (write(fd, data, size) != (ssize_t)size)
        abort();
}

static void check_field(const struct dlog_field *field, void *field_sum)
{
    if (strlen(field->name) != field->name_length)
        abort();
    *(size_t *)field_sum += field->type == DLOG_STRING ? strlen(field->text) : field->value.u;
}

static void read_all_records(struct dlog_reader *log, enum dlog_region region)
{
    struct dlog_summary summary;
    size_t field_sum = 0;
    dlog_summary_init(&summary, region, dlog_reader_job(log)->nprocs, DLOG_ALL_SUMMARY_PARTS);
    dlog_reader_select(log, region);
    for (const dlog_word *record; (record = dlog_reader_next(log));) {
        if (record[DLOG_RANK].i < DLOG_SHARED_RANK || record[DLOG_RANK].i >= dlog_reader_job(log)->nprocs)
            abort();
        const char *name = dlog_reader_name(log, record[DLOG_ID].u);
        dlog_reader_mount(log, name ? name : "");
        dlog_reader_fields(log, region, record, dlog_reader_record_size(log), check_field, &field_sum);
        if (dlog_has_summary(region))
            dlog_summary_add(&summary, record);
    }
    dlog_summary_compute_metrics(&summary);
    dlog_summary_free(&summary);
}

static void write_zlib_stream(int fd, const void *data, size_t size)
{
    uLongf stored_size = compressBound(size);
    Bytef *bytes = malloc(stored_size);
    if (!bytes || compress2(bytes, &stored_size, data, size, 0) != Z_OK)
        abort();
    write_all(fd, bytes, stored_size);
    free(bytes);
}

/* Opens a log of two ranks without records, and then points one of its regions at the compressed input. */
static struct dlog_reader *open_single_region_log(int fd, const uint8_t *data, size_t size, char *error)
{
    struct dlog_header header = {DLOG_FORMAT, DLOG_MAGIC};
    write_zlib_stream(fd, &(struct dlog_job_record){.start_sec = 1, .end_sec = data[2] >> 1, .nprocs = 2},
                      sizeof(struct dlog_job_record));
    uint64_t start = header.names.offset = lseek(fd, 0, SEEK_CUR);
    write_zlib_stream(fd, data + 3, size - 3);
    struct dlog_stored_region stored = {{lseek(fd, 0, SEEK_CUR) - start, data[1] % 5}, start};
    if (pwrite(fd, &header, sizeof header, 0) != sizeof header)
        abort();
    struct dlog_reader *log = dlog_reader_open_fd(fd, error);
    log->regions[data[0] % DLOG_REGIONS] = stored;
    log->byte_swapped = data[2] & 1;
    return log;
}

static void merge_and_reread(struct dlog_reader *log)
{
    static struct dlog_writer writer;
    struct dlog_builder builder = {0};
    char error[DLOG_ERROR_SIZE];
    dlog_load_job(&builder.job, log);
    builder.job.start_ns /= 2;
    dlog_load_log(&builder, log);
    dlog_load_log(&builder, log);
    dlog_builder_reduce_shared_records(&builder);
    dlog_writer_open(&writer, "merged.darshan", 0600);
    dlog_builder_write_log(&builder, &writer);
    dlog_builder_free(&builder);
    struct dlog_reader *merged = dlog_writer_publish(&writer, DLOG_IF_EXISTS_REPLACE)
                                     ? NULL
                                     : dlog_reader_open("merged.darshan", error);
    if (!merged)
        abort();
    for (int region = 0; region < DLOG_REGIONS; region++)
        read_all_records(merged, region);
    if (dlog_reader_error(merged))
        abort();
    dlog_reader_close(merged);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char error[DLOG_ERROR_SIZE];
    int fd = memfd_create("log", 0);
    bool is_complete_log = size < 3 || *data == '3';
    if (is_complete_log)
        write_all(fd, data, size);
    else
        lseek(fd, sizeof(struct dlog_header), SEEK_SET);
    struct dlog_reader *log =
        is_complete_log ? dlog_reader_open_fd(fd, error) : open_single_region_log(fd, data, size, error);
    for (int region = 0; log && region < DLOG_REGIONS; region++)
        read_all_records(log, region);
    if (log)
        merge_and_reread(log);
    dlog_reader_close(log);
    close(fd);
    return 0;
}
