/* Mutual exclusion, with batching, among the collectors that update one log.
 *
 * A collector that has to wait for the lock copies its state files into a queue directory next to the log.
 * The next lock holder adds all queued files. A thousand hosts that finish together therefore rewrite the log
 * a few times instead of a thousand times. */
#ifndef DARSHAN_UTIL_COLLECT_QUEUE_H
#define DARSHAN_UTIL_COLLECT_QUEUE_H

#include "darshan-util/collect/group.h"

struct collect_queue {
    char directory[PATH_MAX], lock_path[PATH_MAX];
    int lock_fd;
    bool has_waited;
    uint64_t collector_id; /* random; replaces the job token in this collector's copies and in their names */
};

enum collect_lock_result {
    COLLECT_LOCK_ACQUIRED,
    COLLECT_LOCK_NOT_NEEDED,  /* another collector added the group to the log during the wait */
    COLLECT_LOCK_UNSUPPORTED, /* the file system has no fcntl locks */
    COLLECT_LOCK_FAILED,      /* errno is set */
};

/* Initializes `queue`, and waits for the lock of the log. Call collect_release_log_lock after any result. */
enum collect_lock_result collect_acquire_log_lock(struct collect_queue *queue, const char *log_path,
                                                  struct collect_group group);

/* Also removes this collector's remaining copies, and the queue directory if it is then empty. */
void collect_release_log_lock(struct collect_queue *queue, struct collect_group group);

#endif
