/* Decodes the job region into a struct dlog_job, and derives the public struct dlog_job_info from it. */
#ifndef DARSHAN_UTIL_READER_JOB_REGION_H
#define DARSHAN_UTIL_READER_JOB_REGION_H

#include "darshan-log/format/job.h"
#include "darshan-util/include/darshan-reader.h"

/* A corrupt region sets dlog_job_info.lost and leaves the job zeroed. Returns false, after appending an
 * error, only if allocation fails. */
bool dlog_reader_read_job(struct dlog_reader *log);

/* Returns the job. Its metadata is as stored, so it may hold repeated keys and invalid UTF-8. */
const struct dlog_job *dlog_reader_get_stored_job(const struct dlog_reader *log);

#endif
