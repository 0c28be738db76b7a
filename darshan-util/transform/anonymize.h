/* Replaces the values that could identify a user, a program, a file or a machine by pseudonyms from a keyed
 * hash. Record ids are replaced too: an id is an unkeyed hash of a name, so it would confirm a guess of that
 * name. */
#ifndef DARSHAN_UTIL_TRANSFORM_ANONYMIZE_H
#define DARSHAN_UTIL_TRANSFORM_ANONYMIZE_H

#include "darshan-log/base/hash-map.h"
#include "darshan-log/format/job.h"
#include "darshan-util/reader/name-table.h"
#include "darshan-util/support/error.h"

#include <regex.h>

struct dlog_anonymize_options {
    bool jobid, uid, commands, names; /* the values to replace; if none is set, nothing changes */
    const char *key;                  /* null selects a random key, which is never stored */
};

struct dlog_anonymizer {
    struct dlog_anonymize_options options;
    struct dlog_reader *log;
    uint64_t key[2];
    struct dlog_hash_map special_ids; /* the category of each id that does not identify a file */
    regex_t allowed_hint;
};

static inline bool dlog_anonymizer_is_enabled(const struct dlog_anonymizer *anonymizer)
{
    const struct dlog_anonymize_options *options = &anonymizer->options;
    return options->jobid || options->uid || options->commands || options->names;
}

/* Changes the selected region of `log`. Call dlog_anonymizer_free only after success. */
bool dlog_anonymizer_init(struct dlog_anonymizer *anonymizer, struct dlog_reader *log,
                          const struct dlog_anonymize_options *options, struct dlog_error *error);
void dlog_anonymizer_free(struct dlog_anonymizer *anonymizer);

/* `job` must have been loaded from the anonymizer's log. */
void dlog_anonymize_job(const struct dlog_anonymizer *anonymizer, struct dlog_job *job);
uint64_t dlog_anonymize_id(const struct dlog_anonymizer *anonymizer, uint64_t id);
/* Returns the original text if it is kept, and otherwise its pseudonym, which is written to `buffer`. */
const char *dlog_anonymize_name(const struct dlog_anonymizer *anonymizer, const struct dlog_name *name,
                                char buffer[DLOG_NAME_MAX + 1]);
/* Modifies `record`, which has `size` bytes, in place. */
void dlog_anonymize_record(const struct dlog_anonymizer *anonymizer, enum dlog_region region,
                           dlog_word *record, size_t size);

#endif
