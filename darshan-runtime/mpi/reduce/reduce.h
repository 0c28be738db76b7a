/* Combines the state files of all ranks into one log. Every rank performs the same communication steps, even
 * after a failure. No rank holds more than its own records plus the keys or shared records of one other rank.
 *
 * The files in this directory make no MPI call and depend only on darshan-log, so that
 * darshan-test/bench/ranks.c can run them with simulated ranks. */
#ifndef DARSHAN_RUNTIME_MPI_REDUCE_REDUCE_H
#define DARSHAN_RUNTIME_MPI_REDUCE_REDUCE_H

#include "darshan-log/state-file/read.h"
#include "darshan-runtime/mpi/reduce/tree.h"

/* The inputs and outputs of drt_reduce_to_log. Must be zero-initialized. */
struct drt_reduction {
    /* Inputs on every rank */
    struct dlog_state_file_view state_file;
    bool disable_shared_records;
    int64_t init_ns; /* the duration of the rank's initialization; replaced by the maximum over all ranks */
    const char *spool_directory;

    /* Inputs on rank 0, which also sets `builder.job.mounts` */
    const char *log_path;
    struct dlog_builder builder;

    /* Outputs on rank 0: the log's actual path in `writer.output.path`, and the duration of each step */
    struct dlog_writer writer;
    int64_t open_ns, job_write_ns, region_write_ns[DLOG_REGIONS], publish_ns;
};

/* A collective call. On every rank, returns 0 if the complete log has been published, or an errno value. */
int drt_reduce_to_log(struct drt_tree *tree, struct drt_reduction *reduction);

#endif
