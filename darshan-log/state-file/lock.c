#include "darshan-log/state-file/lock.h"
#include "darshan-log/base/sys.h"

#include <sys/file.h>

void *dlog_state_file_lock(int fd)
{
    void *mapping = dlog_syscall(SYS_flock, fd, LOCK_EX) == 0
                        ? dlog_map_memory(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0)
                        : NULL;
    if (mapping)
        dlog_syscall(SYS_madvise, mapping, 1, MADV_DONTFORK);
    return mapping;
}

bool dlog_state_file_is_live(int fd)
{
    return dlog_state_file_is_live_in_worker(NULL, fd);
}

bool dlog_state_file_is_live_in_worker(struct dlog_io_worker *worker, int fd)
{
    return DLOG_IO_CALL(worker, SYS_flock, fd, LOCK_SH | LOCK_NB) != 0;
}
