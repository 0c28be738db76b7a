/* Holds one rank's encoded data for one region. All ranks fill their spools in parallel, and each keeps the
 * data until its parent is ready to receive it. */
#ifndef DARSHAN_RUNTIME_MPI_REDUCE_SPOOL_H
#define DARSHAN_RUNTIME_MPI_REDUCE_SPOOL_H

#include "darshan-runtime/mpi/reduce/tree.h"

/* Less data than this compresses poorly. It is forwarded uncompressed, to be compressed together with the
 * data of neighboring ranks. */
enum { DRT_MIN_DEFLATE_SIZE = 1 << 15 };

/* Must be zero-initialized. The data consists of the temporary file, then `memory`, then `packed_records`. */
struct drt_spool {
    uint64_t file_size;
    struct dlog_buffer memory;
    struct dlog_bytes packed_records; /* compressed records, which the builder owns */
    bool is_deflated;
    int fd;
    bool file_failed; /* the temporary file could not be created or extended */
};

struct drt_spool_writer {
    struct drt_spool *spool;
    const char *directory;
    bool may_deflate;
    struct dlog_deflater deflater;
};

/* Returns a writer for the data of `region`. Large data goes to an unnamed temporary file in the user's state
 * directory under `directory`. */
struct drt_spool_writer drt_spool_begin(struct drt_spool *spool, enum dlog_region region,
                                        const char *directory);
/* A dlog_sink whose context is a struct drt_spool_writer. */
void drt_spool_append(void *writer, const void *data, size_t size);
/* Returns false if allocation has failed. */
bool drt_spool_end(struct drt_spool_writer *writer);

/* Performs those three steps with the builder's data for `region`. */
bool drt_spool_fill(struct drt_spool *spool, struct dlog_builder *builder, enum dlog_region region,
                    const char *directory);

/* Passes all data to `sink`. Returns false if the temporary file could not be read into `buffer`. */
bool drt_spool_read(const struct drt_spool *spool, char buffer[DRT_TREE_CHUNK_SIZE], dlog_sink *sink,
                    void *context);
void drt_spool_free(struct drt_spool *spool);

#endif
