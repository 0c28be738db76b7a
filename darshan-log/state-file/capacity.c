#include "darshan-log/state-file/capacity.h"
#include "darshan-log/base/debug-tools.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/base/macros.h"

#include <limits.h>
#include <linux/magic.h>
#include <linux/quota.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef SYS_quotactl_fd
#define SYS_quotactl_fd 443
#endif

/* A limit of 0 is no limit. */
static uint64_t clamp_to_quota(uint64_t free_count, uint64_t used_count, uint64_t soft_limit,
                               uint64_t hard_limit)
{
    uint64_t limit = soft_limit ?: hard_limit;
    return limit ? MIN(free_count, limit - MIN(limit, used_count)) : free_count;
}

/* statfs reflects project quotas, but not user quotas. Seccomp filters and Valgrind may not know quotactl_fd,
 * which Linux has since 5.14. */
static void apply_user_quota(struct dlog_io_worker *worker, int fd, struct dlog_capacity *capacity)
{
    struct if_dqblk quota = {0};
    struct dlog_io_request request = {SYS_quotactl_fd,
                                      {fd, QCMD((unsigned)Q_GETQUOTA, USRQUOTA), geteuid(), (long)&quota},
                                      sizeof quota,
                                      3};
    if (dlog_has_seccomp_filter || dlog_is_under_valgrind() || dlog_io_execute(worker, &request) != 0)
        return;
    capacity->free_bytes =
        clamp_to_quota(capacity->free_bytes, quota.dqb_curspace, quota.dqb_bsoftlimit * QIF_DQBLKSIZE,
                       quota.dqb_bhardlimit * QIF_DQBLKSIZE);
    capacity->free_inodes = clamp_to_quota(capacity->free_inodes, quota.dqb_curinodes, quota.dqb_isoftlimit,
                                           quota.dqb_ihardlimit);
}

struct dlog_capacity dlog_query_capacity(struct dlog_io_worker *worker, int fd)
{
    struct dlog_capacity capacity = {DLOG_UNLIMITED, DLOG_UNLIMITED, DLOG_UNLIMITED};
    struct statfs status;
    if (dlog_io_fstatfs(worker, fd, &status) != 0)
        return capacity;
    uint64_t block_size = status.f_frsize ?: status.f_bsize;
    if (status.f_blocks) {
        capacity.free_bytes = MIN(status.f_bavail * block_size, DLOG_UNLIMITED);
        capacity.total_bytes = MIN(status.f_blocks * block_size, DLOG_UNLIMITED);
    }
    if (status.f_files)
        capacity.free_inodes = MIN(status.f_ffree, DLOG_UNLIMITED);
    capacity.is_in_memory = status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC;
    apply_user_quota(worker, fd, &capacity);
    return capacity;
}

/* Returns the lowest value of `file_name` in the control group `group` and its ancestors. */
static uint64_t read_lowest_limit(const char *root, char *group, const char *file_name)
{
    uint64_t limit = DLOG_UNLIMITED;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        char path[PATH_MAX], text[32];
        *end = '\0';
        snprintf(path, sizeof path, "%s%s/%s", root, group, file_name);
        dlog_read_small_file(path, text, sizeof text);
        uint64_t value = strtoull(text, NULL, 10) ?: DLOG_UNLIMITED; /* The text can be "max". */
        limit = MIN(limit, value);
    }
    return limit;
}

uint64_t dlog_read_memory_limit(void)
{
    static const struct {
        char prefix[10], root[24], file_name[24];
    } hierarchies[] = {{":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"},
                       {"0::", "/sys/fs/cgroup", "memory.max"}};
    char text[PATH_MAX];
    dlog_read_small_file("/proc/self/cgroup", text, sizeof text);
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(hierarchies); i++) {
        char *group = strstr(text, hierarchies[i].prefix);
        if (!group)
            continue;
        group += strlen(hierarchies[i].prefix);
        group[strcspn(group, "\n")] = '\0';
        return read_lowest_limit(hierarchies[i].root, group, hierarchies[i].file_name);
    }
    return DLOG_UNLIMITED;
}
