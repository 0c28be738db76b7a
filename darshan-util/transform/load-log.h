/* Loads the contents of a log file into a log builder in memory. */
#ifndef DARSHAN_UTIL_TRANSFORM_LOAD_LOG_H
#define DARSHAN_UTIL_TRANSFORM_LOAD_LOG_H

#include "darshan-log/build/builder.h"
#include "darshan-util/include/darshan-reader.h"

/* Sets all of `job` from the log, in the form that format 3.41 stores. */
void dlog_load_job(struct dlog_job *job, const struct dlog_reader *log);

/* Adds every record, name and trace of `log`. Records with the same module, id and rank are merged.
 *
 * The caller must already have merged the log's job into `builder->job`: timestamps become relative to its
 * `start_ns`. If the log has no end time, `end_ns` is extended to its last timestamp. Returns false if
 * allocation fails (dlog_builder_has_failed) or the log is corrupt (dlog_reader_error). The intact records of
 * a corrupt module are added, and the module is marked as partial. */
bool dlog_load_log(struct dlog_builder *builder, struct dlog_reader *log);
/* Adds `record`, which dlog_reader_next has just returned from `region`, as dlog_load_log does. */
void dlog_load_record(struct dlog_builder *builder, struct dlog_reader *log, enum dlog_region region,
                      dlog_word *record);
/* Sets `present[rank]` for each rank whose data is in the log. `present` has at least nprocs elements. */
void dlog_load_ranks(struct dlog_reader *log, bool *present);

#endif
