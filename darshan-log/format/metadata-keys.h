/* The table of job metadata keys: how two values of a key are merged, and what anonymization does with it.
 * docs/log-format.md describes the values. */
#ifndef DARSHAN_LOG_FORMAT_METADATA_KEYS_H
#define DARSHAN_LOG_FORMAT_METADATA_KEYS_H

#include <stddef.h>

#define DLOG_LIB_VERSION_KEY "lib_ver"
#define DLOG_PRODUCER_KEY "producer"
#define DLOG_TERMINATION_KEY "ending"
#define DLOG_EVICTED_RECORDS_KEY "folded"
#define DLOG_MERGED_PROCESSES_KEY "merged_processes"
#define DLOG_DROPPED_EVENTS_KEY "lost_events"
#define DLOG_MISSING_RANKS_KEY "missing_ranks"
#define DLOG_MISSING_COUNT_KEY "missing_rank_count"
#define DLOG_JOB_TOKEN_KEY "job_token"
#define DLOG_WORLD_TOKEN_KEY "world_token"
#define DLOG_FORK_PARENT_KEY "fork_parent"
#define DLOG_ACCOUNT_KEY "account"
#define DLOG_QUEUE_KEY "queue"
#define DLOG_NODE_COUNT_KEY "nodes"
#define DLOG_HINTS_KEY "h"

/* The value of DLOG_TERMINATION_KEY if no process recorded how the job terminated. */
#define DLOG_UNFINISHED "unfinished"
/* The value of DLOG_MISSING_RANKS_KEY while no rank is present and the number of ranks is unknown. */
#define DLOG_ALL_RANKS "all"

/* Applies when both jobs have the key. A key that only one job has is always copied. */
enum dlog_metadata_merge_rule {
    DLOG_METADATA_KEEP_FIRST,
    DLOG_METADATA_ADD, /* the sum of the two decimal values */
    /* The more severe termination, or the first of two equally severe ones. In increasing severity: "exit 0",
     * "unfinished", another exit status or a signal, MPI_Abort. */
    DLOG_METADATA_KEEP_MOST_SEVERE,
    /* The value cannot be computed from two values, because a long rank list is truncated. The first stays,
     * to mark the job as incomplete, until the caller replaces it by calling dlog_job_set_missing_ranks. */
    DLOG_METADATA_RECOMPUTE,
};

enum dlog_metadata_anonymize_rule {
    DLOG_ANONYMIZE_REMOVE,
    DLOG_ANONYMIZE_KEEP,
    DLOG_ANONYMIZE_KEEP_IF_NUMERIC, /* a user's annotation with the same key could hold host names */
    DLOG_ANONYMIZE_SET_TO_ZERO,     /* the value identifies the job, but the key's presence has a meaning */
    DLOG_ANONYMIZE_FILTER_HINTS,    /* removed; the anonymizer then adds back the hints on its allowlist */
};

struct dlog_metadata_key {
    char name[24];
    enum dlog_metadata_merge_rule merge_rule;
    enum dlog_metadata_anonymize_rule anonymize_rule;
};

/* The last row has an empty name, and holds the rules for all keys that are not listed. */
extern const struct dlog_metadata_key dlog_metadata_keys[];

/* Returns the row for the key `name`, or the last row if the key is unknown. */
const struct dlog_metadata_key *dlog_find_metadata_key(const char *name);

#endif
