/* Collection: converts the state files on this host into logs, or adds them to their jobs' existing logs.
 *
 * scan.c finds the state files, and group.c divides them into jobs and MPI worlds. For each group, publish.c
 * finds the log, locks it against other hosts (queue.c), and writes the records that compose.c builds.
 *
 * A log lists its state files in its process table, and a state file is removed only after its log is
 * published. Collection can therefore be killed at any point, repeated, and run on many hosts at once. */
#ifndef DARSHAN_UTIL_COLLECT_COLLECT_H
#define DARSHAN_UTIL_COLLECT_COLLECT_H

#include "darshan-log/config/identity.h"
#include "darshan-util/support/error.h"

/* The job of an enclosing `darshan run`, which receives a copy of everything that a nested one collects. */
struct collect_outer_job {
    struct dlog_job_identity identity;
    char log_path[PATH_MAX], state_directory[PATH_MAX];
};

/* Every member may be zero. */
struct collect_options {
    /* The one job to collect, including a snapshot of its live processes. 0 selects every job that has no
     * live process. */
    uint64_t job_token;
    const char *output_directory; /* replaces the directory of each job's log path */
    bool no_reduction;            /* keep per-rank records of the files that all ranks used */
    /* If set, each rank has its own collector, so the live processes of other ranks are skipped. */
    const int64_t *own_rank;
    const struct collect_outer_job *outer_job;
    /* Called after a group of state files is in the log at `path`. It can be called twice for one log. */
    void (*on_log_written)(const char *path, void *context);
    void *context;
    /* Receives one message for each error. Collection continues with the other state files. */
    const struct dlog_message_handler *error_handler;
};

/* Collects the calling user's state files in `directories`, which is NULL-terminated, and removes those that
 * are in a log afterwards. Returns false if there was an error. */
bool collect_state_files(const struct collect_options *options, const char *const *directories);

#endif
