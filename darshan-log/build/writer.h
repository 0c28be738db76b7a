/* Streams a log to a file: the job region, and then the other regions in ascending order, starting with
 * DLOG_NAMES. The writer keeps its first error and writes nothing after it, so only the result of
 * dlog_writer_publish needs checking. */
#ifndef DARSHAN_LOG_BUILD_WRITER_H
#define DARSHAN_LOG_BUILD_WRITER_H

#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/deflate.h"
#include "darshan-log/format/job.h"

/* The permissions of an archive's day directories, without and with an administrators' group. */
enum { DLOG_DAY_DIRECTORY_MODE = 01777, DLOG_GROUP_DAY_DIRECTORY_MODE = 03777 };

struct dlog_writer;

/* A replacement for the built-in zlib compression. It passes complete streams to dlog_writer_append. Both
 * functions return false if allocation failed. */
struct dlog_compressor {
    bool (*put)(struct dlog_writer *writer, const void *data, size_t size);
    bool (*flush)(struct dlog_writer *writer);
};

struct dlog_writer {
    const struct dlog_compressor *compressor; /* null for zlib; the caller may set it after opening */
    struct dlog_atomic_file output;
    struct dlog_io_worker worker;
    struct dlog_header header; /* a caller that sets `compressor` may also set `header.method` */
    struct dlog_deflater deflater;
    int region; /* the current enum dlog_region; -1 in the job region, DLOG_REGIONS in an unknown section */
    uint32_t section_tag, section_version; /* tag and version of the current trailer section */
    int error;                             /* the errno value of the first failure, or 0 */
    uint64_t flushed_size;                 /* bytes written to the file; the deflater's output follows them */
    uint64_t region_start, trailer_start;
    uint64_t checksummed_size;
    uint32_t checksum;        /* CRC-32 of the finished regions */
    uint32_t region_checksum; /* CRC-32 of the current region, up to `checksummed_size` */
};

/* Opens the file, and begins the job region. */
void dlog_writer_open(struct dlog_writer *writer, const char *path, mode_t mode);
/* Opens the log of a job, and creates its dated directories if necessary. Its mode is the configured
 * LOG_MODE, or 0440 in a day directory with DLOG_GROUP_DAY_DIRECTORY_MODE. All access to the file system has
 * the timeout of io-worker.h. */
void dlog_writer_open_private(struct dlog_writer *writer, const char *path);
void dlog_writer_put_job(struct dlog_writer *writer, const struct dlog_job *job);
/* Ends the current region, and begins `region`. */
void dlog_writer_begin_region(struct dlog_writer *writer, enum dlog_region region);
/* Ends the current region, and begins a trailer section that this release does not know, in order to copy it
 * from another log. `tag` is at least DLOG_REGIONS, and such sections follow all known regions. */
void dlog_writer_begin_section(struct dlog_writer *writer, uint32_t tag, uint32_t version);
/* Compresses `data`, and adds it to the current region. */
void dlog_writer_put(struct dlog_writer *writer, const void *data, size_t size);
/* Adds `data`, which is already compressed, to the current region. */
void dlog_writer_put_compressed(struct dlog_writer *writer, const void *data, size_t size);

/* dlog_writer_put and dlog_writer_put_compressed, with the signature of a dlog_sink. */
void dlog_writer_put_chunk(void *writer, const void *data, size_t size);
void dlog_writer_put_compressed_chunk(void *writer, const void *data, size_t size);
/* A dlog_sink for incompressible data, which it wraps in zlib streams without compressing it. */
void dlog_writer_put_incompressible_chunk(void *writer, const void *data, size_t size);
/* Appends bytes without ending the current stream. Only a struct dlog_compressor calls this. */
void dlog_writer_append(void *writer, const void *data, size_t size);

/* Both free the writer's memory. Publishing returns 0 or an errno value, and leaves the log's actual path in
 * `writer->output.path`. */
int dlog_writer_publish(struct dlog_writer *writer, enum dlog_if_exists if_exists);
void dlog_writer_discard(struct dlog_writer *writer);

#endif
