/* How much the calling process could still store in a file system. */
#ifndef DARSHAN_LOG_STATE_FILE_CAPACITY_H
#define DARSHAN_LOG_STATE_FILE_CAPACITY_H

#include "darshan-log/base/io-worker.h"

/* Each count is DLOG_UNLIMITED if the file system reports no limit. */
#define DLOG_UNLIMITED ((uint64_t)1 << 62)
struct dlog_capacity {
    uint64_t free_bytes, free_inodes; /* These take the user's quota into account. */
    uint64_t total_bytes;
    bool is_in_memory; /* Files count against the memory limit of the process that writes them. */
};

/* Returns the capacity of the file system that contains `fd`. */
struct dlog_capacity dlog_query_capacity(struct dlog_io_worker *worker, int fd);
/* Returns the lowest memory limit of the process's control groups in bytes, or DLOG_UNLIMITED. */
uint64_t dlog_read_memory_limit(void);

#endif
