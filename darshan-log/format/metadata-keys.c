#include "darshan-log/format/metadata-keys.h"

#include <string.h>

// clang-format off
const struct dlog_metadata_key dlog_metadata_keys[] = {
    {DLOG_LIB_VERSION_KEY,     DLOG_METADATA_KEEP_FIRST,       DLOG_ANONYMIZE_KEEP},
    {DLOG_PRODUCER_KEY,        DLOG_METADATA_KEEP_FIRST,       DLOG_ANONYMIZE_KEEP},
    {DLOG_TERMINATION_KEY,     DLOG_METADATA_KEEP_MOST_SEVERE, DLOG_ANONYMIZE_KEEP},
    {DLOG_EVICTED_RECORDS_KEY, DLOG_METADATA_ADD,              DLOG_ANONYMIZE_KEEP},
    {DLOG_MERGED_PROCESSES_KEY, DLOG_METADATA_ADD,             DLOG_ANONYMIZE_KEEP},
    {DLOG_DROPPED_EVENTS_KEY,  DLOG_METADATA_ADD,              DLOG_ANONYMIZE_KEEP},
    {DLOG_MISSING_RANKS_KEY,   DLOG_METADATA_RECOMPUTE,        DLOG_ANONYMIZE_KEEP},
    {DLOG_MISSING_COUNT_KEY,   DLOG_METADATA_RECOMPUTE,        DLOG_ANONYMIZE_KEEP},
    {DLOG_NODE_COUNT_KEY,      DLOG_METADATA_KEEP_FIRST,       DLOG_ANONYMIZE_KEEP_IF_NUMERIC},
    {DLOG_WORLD_TOKEN_KEY,     DLOG_METADATA_KEEP_FIRST,       DLOG_ANONYMIZE_SET_TO_ZERO}, /* marks an MPI job */
    {DLOG_JOB_TOKEN_KEY,       DLOG_METADATA_KEEP_FIRST,       DLOG_ANONYMIZE_REMOVE},
    {DLOG_FORK_PARENT_KEY,     DLOG_METADATA_KEEP_FIRST,       DLOG_ANONYMIZE_REMOVE},
    {DLOG_ACCOUNT_KEY,         DLOG_METADATA_KEEP_FIRST,       DLOG_ANONYMIZE_REMOVE},
    {DLOG_QUEUE_KEY,           DLOG_METADATA_KEEP_FIRST,       DLOG_ANONYMIZE_REMOVE},
    /* A key of upstream Darshan. */
    {DLOG_HINTS_KEY,           DLOG_METADATA_KEEP_FIRST,       DLOG_ANONYMIZE_FILTER_HINTS},
    /* An unknown key is an annotation or comes from another release, so its value could identify the user. */
    {"",                       DLOG_METADATA_KEEP_FIRST,       DLOG_ANONYMIZE_REMOVE},
};
// clang-format on

const struct dlog_metadata_key *dlog_find_metadata_key(const char *name)
{
    const struct dlog_metadata_key *key = dlog_metadata_keys;
    while (*key->name && strcmp(key->name, name) != 0)
        key++;
    return key;
}
