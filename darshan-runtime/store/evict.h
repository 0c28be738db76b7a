/* Eviction bounds the memory for records and keeps the totals exact. The counters of the files with the least
 * I/O are merged into one aggregate record for each directory, named "DIRECTORY/<other files>". Aggregate
 * records are in turn merged into the one of the parent directory. */
#ifndef DARSHAN_RUNTIME_STORE_EVICT_H
#define DARSHAN_RUNTIME_STORE_EVICT_H

#include "darshan-runtime/process/thread.h"

/* Evicts the cheaper half of the unpinned records of `region`. For DLOG_REGIONS, evicts from all regions
 * until a third of the memory is free. The caller holds the process lock. */
void drt_evict_records(struct drt_process *process, enum dlog_region region);
/* Adds the counters of `source` to `target`, which may be null, and removes `source`. If the caller's pin is
 * not the only one, or the two records are the same, it only unpins `source`. */
void drt_merge_and_remove_record(struct drt_thread *thread, struct dlog_record *source,
                                 struct dlog_record *target);

#endif
