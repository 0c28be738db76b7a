/* Identifies the job that a process belongs to, and its rank in that job, from its environment. */
#ifndef DARSHAN_LOG_CONFIG_IDENTITY_H
#define DARSHAN_LOG_CONFIG_IDENTITY_H

#include "darshan-log/config/scheduler.h"

#include <limits.h>

/* `darshan run` sets this variable to "TOKEN:ORIGIN_NS:JOBID:LOG_PATH", with the token in hexadecimal. */
#define DLOG_RUN_VARIABLE "DARSHAN_RUN"

struct dlog_job_identity {
    uint64_t job_token;   /* a random number, the same in all state files of a job and in its log */
    uint64_t world_token; /* a random number, the same in all ranks of one MPI_COMM_WORLD; 0 without MPI */
    int64_t origin_ns;    /* the job's start time, or this process's estimate of it */
    int64_t jobid;
    /* Rank and number of ranks; -1 and 0 if neither a launcher nor MPI has provided them. */
    int64_t rank, nprocs;
    int64_t fork_parent; /* the parent's PID, in a forked child that writes its own log */
    struct dlog_allocation allocation;
};

/* Parses `text`, the value of DLOG_RUN_VARIABLE. Returns false if it is malformed. */
bool dlog_parse_run_variable(const char *text, struct dlog_job_identity *identity, char log_path[PATH_MAX]);

/* Sets `identity->rank` and `identity->nprocs` from the launcher's environment variables. */
void dlog_find_rank(struct dlog_job_identity *identity);

/* Returns a hash of `token` and `text` that is not 0. A null `text` hashes like an empty one. */
uint64_t dlog_add_to_token(uint64_t token, const char *text);

/* Returns whether `program`, a base name, is a launcher or one of its daemons. Their I/O is not counted,
 * because they only forward the output of the ranks. */
bool dlog_is_launcher(const char *program);

#endif
