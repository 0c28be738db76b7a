/* The job that this process belongs to, and the mode that determines which process writes its log. A forked
 * child inherits this state. */
#ifndef DARSHAN_RUNTIME_PROCESS_JOB_IDENTITY_H
#define DARSHAN_RUNTIME_PROCESS_JOB_IDENTITY_H

#include "darshan-log/format/module-table.h"
#include "darshan-log/state-file/disk-layout.h"
#include "darshan-runtime/interpose/attributes.h"

#include <limits.h>
#include <sys/types.h>
#include <time.h>

enum drt_mode {
    DRT_MODE_PENDING,     /* The process counts in memory, in case it calls MPI_Init later. */
    DRT_MODE_STANDALONE,  /* The process writes its own log when it terminates. */
    DRT_MODE_JOB_MANAGED, /* MPI_Finalize, `darshan run` or `darshan recover` collects its state file. */
};

struct drt_job {
    enum drt_mode mode;
    bool is_supervised;      /* The process runs under `darshan run`. */
    bool recording_disabled; /* The process is an MPI launcher, or an excluded rank or program. */
    bool has_exited;         /* The exit handler has run. A static libc then calls the _exit wrapper too. */
    bool called_mlockall;
    pid_t pid; /* the process that the other fields describe; differs from getpid() in a new child */
    int64_t start_ns;
    int64_t fork_time_ns; /* time of the fork; set in the child until drt_update_identity_after_fork runs */
    struct dlog_job_identity identity;
    struct tm local_start_time;
    /* Offsets to rank 0's clock, measured at MPI_Init and MPI_Finalize. */
    struct dlog_clock_offset clock_offsets[2];
    dlog_word initial_resource_usage[PROCESS_WORDS];
    char log_path[PATH_MAX];
};

extern struct drt_job drt_job HIDDEN;

/* Fills in `drt_job` from the environment. The settings must have been read. */
void drt_init_job_identity(void);
/* Derives the identity of a forked child from the one that it inherited. */
void drt_update_identity_after_fork(void);
bool drt_is_program_excluded(void);

/* Programs that an MPI rank starts join its job through the environment variable DARSHAN_PARENT_RANK. The
 * variable is added, empty, before MPI_Init, because MPI's threads may read the environment afterwards. Its
 * value is then set in place. */
void drt_reserve_rank_variable(void);
void drt_set_rank_variable(void);
/* Makes a program that was started by a rank, and that calls MPI_Init itself, a separate job. */
void drt_detach_from_parent_rank(void);

#endif
