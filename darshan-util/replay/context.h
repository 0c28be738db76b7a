/* The options and the state of one process of a replay. */
#ifndef DARSHAN_UTIL_REPLAY_CONTEXT_H
#define DARSHAN_UTIL_REPLAY_CONTEXT_H

#include "darshan-util/replay/plan.h"
#include "darshan-util/support/error.h"

#include <stdio.h>
#include <unistd.h>

struct replay_options {
    const char *log_path; /* "-" for standard input */
    const char *output_directory;
    int64_t rank_count; /* 0 for the job's own rank count */
    bool uses_mpiio, is_full_speed, is_dry_run;
    FILE *summary_stream; /* process 0 prints the plan and the results here */
    const struct dlog_message_handler *warning_handler;
};

struct replay;

/* The processes of a replay, and the MPI operations that they need. Process r % size replays rank r. The
 * first two functions are used only if `size` is above 1, and the others only if `uses_mpiio` is set. On
 * failure they return false after setting the replay's error. */
struct replay_communicator {
    int process_index, size;
    void (*enter_barrier)(void);
    void (*reduce_max)(double *values, int count);
    bool (*begin_mpiio)(struct replay *replay);
    bool (*execute_mpiio_step)(struct replay *replay, const struct replay_step *step);
    bool (*end_mpiio)(struct replay *replay);
    void (*free_mpiio)(struct replay *replay); /* also called after a failure; makes no MPI call */
};

struct replay {
    const struct replay_options *options;
    const struct replay_communicator *communicator;
    struct dlog_error *error;
    struct dlog_reader *log;
    enum dlog_trace_kind trace_kind;
    struct replay_plan plan;

    char *buffers[2];                 /* the data of all transfers, by direction */
    struct dlog_hash_map handles;     /* rows of struct replay_handle_lists */
    struct replay_mpiio_state *mpiio; /* private to mpiio-steps.c */
    double seconds[REPLAY_CATEGORY_COUNT], elapsed_seconds;
    int64_t untimed_ns;     /* time spent creating missing input data; excluded from all times */
    int64_t mismatch_count; /* calls whose result differed from the job's */
};

static inline const char *replay_get_layer_name(const struct replay_options *options)
{
    return dlog_layer_name(options->uses_mpiio ? DLOG_AT_MPIIO : DLOG_AT_POSIX);
}

static inline size_t replay_get_physical_memory_size(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

#endif
