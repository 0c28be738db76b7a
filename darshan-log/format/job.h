/* The job region of a log in memory: identity, times, metadata, command line and mount table. */
#ifndef DARSHAN_LOG_FORMAT_JOB_H
#define DARSHAN_LOG_FORMAT_JOB_H

#include "darshan-log/base/mounts.h"
#include "darshan-log/base/utf8.h"
#include "darshan-log/format.h"
#include "darshan-log/format/metadata-keys.h"

#include <stdbool.h>
#include <stddef.h>

struct dlog_job {
    int64_t uid, start_ns, end_ns, nprocs, jobid;
    uint64_t partial;                  /* bit N is set if the module with id N dropped data */
    char metadata[DLOG_METADATA_SIZE]; /* "key=value\n" lines */
    char command[DLOG_JOB_TEXT_SIZE];
    char mounts[DLOG_JOB_TEXT_SIZE]; /* "\nTYPE\tPATH" for each mount */
};

enum {
    /* The size of the members before `command`. MPI ranks exchange only these, and leave the other members
     * empty. */
    DLOG_JOB_SUMMARY_SIZE = offsetof(struct dlog_job, command),
    DLOG_JOB_REGION_SIZE = sizeof(struct dlog_job_record) + DLOG_JOB_TEXT_SIZE,
};

/* Returns a pointer to the value of `key` inside `job->metadata`, or null if the key is absent. The value
 * ends at a newline or a NUL. */
const char *dlog_job_find_metadata(const struct dlog_job *job, const char *key);
/* Copies the value of `key`, truncated to `size`. Returns false, with `value` unchanged, if it is absent. */
bool dlog_job_get_metadata(const struct dlog_job *job, const char *key, char *value, size_t size);
/* Returns the decimal value of `key`, or 0 if it is absent. */
int64_t dlog_job_get_count(const struct dlog_job *job, const char *key);

/* Sets or replaces a value. Returns false, with the metadata unchanged, if it does not fit. */
bool dlog_job_set_metadata(struct dlog_job *job, const char *key, const char *value);
/* Sets a hexadecimal value, unless `token` is 0. */
void dlog_job_set_token(struct dlog_job *job, const char *key, uint64_t token);
/* Adds `count` to a decimal value. An absent key counts as 0, and stays absent if the sum is 0. */
void dlog_job_add_count(struct dlog_job *job, const char *key, int64_t count);
void dlog_job_remove_metadata(struct dlog_job *job, const char *key);

/* Returns whether the job's processes called MPI_Init, whether or not they reached MPI_Finalize. Logs of
 * upstream Darshan do not record this. */
bool dlog_job_is_mpi(const struct dlog_job *job);

/* Sets or removes DLOG_MISSING_RANKS_KEY and DLOG_MISSING_COUNT_KEY. `present` has `job->nprocs` elements.
 * The list has the form "2-3,7", and ends in "..." if it is truncated. */
void dlog_job_set_missing_ranks(struct dlog_job *job, const bool *present);
/* Returns whether `list`, a value of DLOG_MISSING_RANKS_KEY, contains `rank`. */
bool dlog_rank_list_contains(const char *list, int64_t rank);

/* Appends a mount, unless it is already listed or does not fit. */
void dlog_job_append_mount(struct dlog_job *job, const char *type, const char *path);
/* Replaces the job's mount table with up to 64 of `mounts`. */
void dlog_job_set_mounts(const struct dlog_mounts *mounts, struct dlog_job *job);

/* Merges one value into the job's metadata, by the rule of `key` in dlog_metadata_keys. */
void dlog_job_merge_metadata(struct dlog_job *job, const char *key, const char *value);

/* Merges `source` into `target`: the earlier start, the later end, the larger `nprocs`, the union of the
 * partial bits and of the mounts, and each metadata value by its key's rule. A job whose start and end are
 * both 0 has no known identity or times; `uid`, `jobid` and `command` are those of the first job that has
 * them. A zeroed `target` therefore becomes a copy of `source`. */
void dlog_job_merge(struct dlog_job *target, const struct dlog_job *source);

/* Applies the anonymize rule of each key in dlog_metadata_keys, and removes all other keys. */
void dlog_job_anonymize_metadata(struct dlog_job *job);

/* Writes the uncompressed job region to `region`, and returns its size. */
size_t dlog_job_encode(const struct dlog_job *job, char region[DLOG_JOB_REGION_SIZE]);

#endif
