/* If the ranks of an MPI job cannot reduce their records, each node writes a part: a file that holds the
 * state files of its ranks. A job's parts are in a hidden directory beside its log, until a rank or a
 * collector has added them to the log.
 *
 * A part is a sequence of members. A member is a state file whose spilled trace directly follows its blocks,
 * padded to a multiple of DLOG_CACHE_LINE_SIZE. */
#ifndef DARSHAN_LOG_STATE_FILE_PARTS_H
#define DARSHAN_LOG_STATE_FILE_PARTS_H

#include "darshan-log/base/io-worker.h"
#include "darshan-log/state-file/disk-layout.h"

/* The entries of a parts directory that are not parts. Only the ranks use them. */
#define DLOG_PARTS_COUNTER_NAME "ranks"
#define DLOG_PARTS_LOCK_NAME "lock"
#define DLOG_PARTS_PROGRESS_NAME "progress"

/* Both return false if the path does not fit PATH_MAX. */
bool dlog_format_parts_directory(char directory[PATH_MAX], const char *log_path, uint64_t job_token);
bool dlog_format_part_path(char path[PATH_MAX], const char *directory, uint64_t id);
/* Both return false if `name`, a directory entry, has another form. */
bool dlog_parse_parts_directory_name(const char *name, uint64_t *job_token);
bool dlog_parse_part_name(const char *name, uint64_t *id);

/* Returns the size of the member that starts with `header`, or 0 if the header's sizes are out of range. */
size_t dlog_get_part_member_size(const struct dlog_state_file *header);

/* Removes those three entries, and then `directory` if it has no part. `worker` may be null. */
void dlog_remove_parts_directory(struct dlog_io_worker *worker, const char *directory);

/* Removes a state file that is in a part or a log. It first sets `collected` in the header, which tells a
 * live process that it need not save the state file again. */
void dlog_remove_collected_state_file(const char *path);

#endif
