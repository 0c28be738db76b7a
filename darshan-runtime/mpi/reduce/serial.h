/* Combines the state files of many ranks into one log in a single process, with the same result as
 * drt_reduce_to_log. It reads each state file twice, and holds the records of only two ranks at a time. */
#ifndef DARSHAN_RUNTIME_MPI_REDUCE_SERIAL_H
#define DARSHAN_RUNTIME_MPI_REDUCE_SERIAL_H

#include "darshan-log/state-file/read.h"
#include "darshan-runtime/mpi/reduce/shared-records.h"
#include "darshan-runtime/mpi/reduce/spool.h"

/* Must be zero-initialized, except for the first two members and `first_builder.job.mounts`. */
struct drt_serial_reduction {
    bool disable_shared_records;
    const char *spool_directory;

    int64_t scanned_count, added_count;
    bool out_of_memory;
    struct dlog_job merged_job;
    struct drt_shared_records shared;
    struct dlog_builder first_builder; /* the log's job, the lowest rank's records, and the shared records */
    struct dlog_builder rank_builder;
    /* The encoded data of all ranks after the lowest. */
    struct drt_spool spools[DLOG_REGIONS];
    struct drt_spool_writer spool_writers[DLOG_REGIONS];
    char read_buffer[DRT_TREE_CHUNK_SIZE];
};

/* The first pass, over the ranks in any order. */
void drt_serial_scan_rank(struct drt_serial_reduction *reduction, struct dlog_state_file_view view);
/* The second pass, over the same ranks in ascending order. */
void drt_serial_add_rank(struct drt_serial_reduction *reduction, struct dlog_state_file_view view);
/* The caller opens and publishes `writer`. Any failure of the reduction becomes the writer's error. */
void drt_serial_write_log(struct drt_serial_reduction *reduction, struct dlog_writer *writer);
void drt_serial_free(struct drt_serial_reduction *reduction);

#endif
