#include "darshan-log/state-file/loss-marker.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/state-file/directory.h"
#include "darshan-log/state-file/lock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MARKER_SUFFIX ".lost"

bool dlog_create_loss_marker(const char *directory, uint64_t job_token)
{
    char path[PATH_MAX];
    int fd = snprintf(path, sizeof path, "%s/%016" PRIx64 MARKER_SUFFIX, directory, job_token) < PATH_MAX
                 ? dlog_sys_open(path, O_CREAT | O_NOFOLLOW, 0600)
                 : -1;
    return fd >= 0 && dlog_sys_close(fd) == 0;
}

struct marker {
    const char *directory;
    uint64_t job_token;
    bool is_applied;
};

static void mark_file_partial(const char *name, void *context)
{
    struct marker *marker = context;
    char path[PATH_MAX];
    uint64_t partial;
    const size_t offset = offsetof(struct dlog_state_file, partial);
    if (marker->is_applied || !dlog_is_state_file_name(name, marker->job_token) ||
        snprintf(path, sizeof path, "%s/%s", marker->directory, name) >= PATH_MAX)
        return;
    int fd = dlog_sys_open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
    if (fd < 0)
        return;
    marker->is_applied =
        !dlog_state_file_is_live(fd) && dlog_io_read_at(NULL, fd, &partial, sizeof partial, offset) &&
        dlog_write_at_offset(fd, &(uint64_t){partial | 1 << DLOG_POSIX}, sizeof partial, offset);
    dlog_sys_close(fd);
}

void dlog_apply_loss_marker(const char *directory, const char *name)
{
    char path[PATH_MAX], *suffix;
    struct stat status;
    struct marker marker = {directory, strtoull(name, &suffix, 16)};
    if (strcmp(suffix, MARKER_SUFFIX) != 0 ||
        snprintf(path, sizeof path, "%s/%s", directory, name) >= PATH_MAX ||
        dlog_sys_fstatat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) != 0 || !dlog_is_private_file(&status))
        return;
    dlog_list_directory(directory, mark_file_partial, &marker);
    if (marker.is_applied)
        dlog_sys_unlink(path);
}
