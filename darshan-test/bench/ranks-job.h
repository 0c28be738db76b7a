/* Generates the state file of each rank of a job that writes checkpoints through MPI-IO for ten minutes. */
#ifndef DARSHAN_TEST_BENCH_RANKS_JOB_H
#define DARSHAN_TEST_BENCH_RANKS_JOB_H

#include "darshan-log/state-file/read.h"

enum job_layout {
    SHARED_FILE,
    FILE_PER_RANK,
    /* One file for each 100 ranks, a write size that changes every 37 ranks, fewer writes on one rank in 211,
     * and `rank % 3` evicted records. */
    IRREGULAR,
};

struct job {
    int rank_count;
    enum job_layout layout;
    uint64_t trace_mask; /* the bitwise OR of dlog_get_trace_bit values */
};

enum { JOB_WRITE_COUNT = 10, JOB_WRITE_SIZE = 1 << 20 };

/* Returns the state file of `rank`. It depends only on the arguments, and is valid until the next call. */
struct dlog_state_file_view generate_state_file(const struct job *job, int rank);

#endif
