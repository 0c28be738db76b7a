/* The table that maps an open MPI_File to its records and its view. */
#ifndef DARSHAN_RUNTIME_MODULES_MPIIO_MPIIO_FILES_H
#define DARSHAN_RUNTIME_MODULES_MPIIO_MPIIO_FILES_H

#include "darshan-log/state-file/disk-layout.h"
#include "darshan-runtime/interpose/mpi-abi.h"
#include "darshan-runtime/store/handle-map.h"

/* The pinned records of one file. `layer_record` and `levels_record` can be null. */
struct drt_mpiio_records {
    struct dlog_record *file_record, *layer_record, *levels_record;
};

/* A read or write, from the call that starts it to the call that completes it. */
struct drt_mpiio_transfer {
    struct drt_mpiio_records records;
    enum dlog_direction direction;
    bool is_collective;
    /* Longest contiguous transfer in the file's view when this transfer started. */
    int64_t max_contiguous_bytes;
    /* Requested size, counted if the status of the completing call has no valid count. */
    int64_t requested_bytes;
    int64_t start_tick, ticks, posix_ticks, posix_bytes;
};

struct drt_mpiio_file {
    struct drt_mpiio_records records;
    int64_t max_contiguous_bytes;             /* a longer transfer is non-contiguous in the current view */
    struct drt_mpiio_transfer split_transfer; /* MPI allows one active split collective for each file */
    /* Properties of the file that tracing needs. `has_no_offsets` means that querying a byte offset would
     * raise an MPI error. */
    bool is_sequential, has_view, has_no_offsets;
};

extern struct drt_handle_map drt_mpiio_files HIDDEN;

static inline struct drt_mpiio_file *drt_mpiio_find_file(mpi_handle handle)
{
    return drt_handle_map_find(&drt_mpiio_files, handle);
}

/* Pins the records of `path` and adds an entry for `handle`. Returns null if the file is not recorded. */
struct drt_mpiio_file *drt_mpiio_add_file(mpi_handle handle, const char *path);

void drt_mpiio_pin_records(const struct drt_mpiio_records *records);
void drt_mpiio_unpin_records(const struct drt_mpiio_records *records);

#endif
