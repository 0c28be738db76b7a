/* Counts POSIX calls that transfer no data, and calls that fail. */
#ifndef DARSHAN_RUNTIME_MODULES_POSIX_METADATA_CALLS_H
#define DARSHAN_RUNTIME_MODULES_POSIX_METADATA_CALLS_H

#include "darshan-runtime/process/thread.h"

/* An operation is identified by the index of its call count in the META record, such as META_UNLINK_CALLS. */
typedef int drt_meta_operation;

/* Increments `counter` in the POSIX `record`, and adds `span` to its metadata time. Returns the record's
 * counters, or null. */
dlog_word *drt_count_posix_call(struct drt_thread *thread, struct dlog_record *record, int counter,
                                struct drt_span span);
/* Counts `operation` in the file's META record, and adds `span` to the time of its POSIX `record`. Returns
 * the POSIX record's counters, or null. */
dlog_word *drt_count_meta_operation(struct drt_thread *thread, struct dlog_record *record,
                                    drt_meta_operation operation, struct drt_span span);

/* These two functions call drt_begin_counting themselves. If `failed` is true, errno must hold the call's
 * error. They preserve errno. */
void drt_count_path_operation(int at_fd, const char *path, drt_meta_operation operation, bool failed,
                              int64_t start);
void drt_count_descriptor_operation(int fd, drt_meta_operation operation, bool failed, int64_t start);

#endif
