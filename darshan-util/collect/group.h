/* Scanned state files, and the groups of them that go into one log. */
#ifndef DARSHAN_UTIL_COLLECT_GROUP_H
#define DARSHAN_UTIL_COLLECT_GROUP_H

#include "darshan-log/state-file/disk-layout.h"

/* The header and attributes of a scanned state file. The file is mapped again to read its records, because a
 * job can have too many state files to keep them all mapped. */
struct collect_file {
    char *path, *log_path;
    size_t member_offset, member_size; /* its range in the part at `path`; both are 0 if that is no part */
    struct dlog_state_file header;
    bool is_live; /* its process is still running */
    bool has_records;
    bool is_launcher; /* its process starts ranks, as mpirun does */
    int64_t end_ns;   /* termination time, or else the time of the last recorded activity */
    int64_t rank;     /* its rank in the log, assigned by collect_compose_log */
};

/* The state files of one MPI world, or those of a job's non-MPI processes, ordered by start time. */
struct collect_group {
    struct collect_file *files;
    size_t file_count;
    /* If not NULL, a supervisor's header that supplies the job's termination, although the supervisor's own
     * state file is in another log of the job. */
    const struct dlog_state_file *supervisor_header;
};

/* Sorts `files`, which is not empty, by job token and start time. It can have two copies of a state file. */
void collect_sort_files(struct collect_file *files, size_t file_count);

/* Removes the next group from the front of `job`, which holds the sorted files of one job and is not empty.
 * MPI worlds come first, in order of start time; the non-MPI processes come last. Returns false if allocation
 * fails. */
bool collect_take_group(struct collect_group *job, struct collect_group *group);

/* Returns the state file of the supervisor (`darshan run`) that represents the job, or NULL. */
const struct collect_file *collect_find_supervisor(struct collect_group group);

#endif
