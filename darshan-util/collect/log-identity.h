/* Identification of the job that an existing log belongs to. */
#ifndef DARSHAN_UTIL_COLLECT_LOG_IDENTITY_H
#define DARSHAN_UTIL_COLLECT_LOG_IDENTITY_H

#include "darshan-log/config/identity.h"
#include "darshan-util/include/darshan-reader.h"

#include <limits.h>

struct collect_log_identity {
    uint64_t job_token, world_token;
    bool has_termination, has_missing_ranks;
};

/* Returns the hexadecimal metadata value of `key`, or 0 if the log has none. */
uint64_t collect_get_log_token(const struct dlog_reader *log, const char *key);

/* Reads only the job region. Returns zeros unless `path` is a log that the calling user owns. */
struct collect_log_identity collect_read_log_identity(const char *path);

/* Iterates over a job's logs among the numbered variants of `planned_path` (job.darshan, job.2.darshan, ...).
 * `*number` starts at 0. Stores the next log in `path`, or returns false at the first name that does not
 * exist. */
bool collect_find_next_job_log(char path[PATH_MAX], const char *planned_path, uint64_t job_token,
                               unsigned *number);

/* Ranks that do not communicate each choose their own log name, and only its suffix, which holds the launch's
 * token, is the same. Returns that suffix of `planned_path`, or NULL if the job has one log path. */
const char *collect_get_launch_suffix(const char *planned_path, const struct dlog_job_identity *identity);

/* Searches the directory of `planned_path` for a log of the MPI world `world_token` whose name ends in
 * `suffix`, and stores it in `path`. */
bool collect_find_log_by_suffix(char path[PATH_MAX], const char *planned_path, const char *suffix,
                                uint64_t world_token);

/* Tests whether the log at `path` belongs to the job, has missing ranks, and has no process of `rank`. */
bool collect_can_add_rank(const char *path, uint64_t job_token, int64_t rank);

#endif
