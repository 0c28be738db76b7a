#include "darshan-util/replay/input-files.h"

#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-util/replay/transfer-buffers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

void replay_create_parent_directories(const struct replay_file *file)
{
    char *path = strdupa(file->path);
    for (char *slash = strchr(path, '/'); slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        dlog_create_directory(path, 0777);
    }
}

static int open_or_create_file(const struct replay_file *file)
{
    if (file->is_directory && dlog_create_directory(file->path, 0777) && errno != EEXIST)
        return -1;
    int flags = file->is_directory ? O_RDONLY : O_RDWR | O_CREAT;
    return dlog_sys_open(file->path, flags | O_NOFOLLOW, 0666);
}

int replay_open_unprofiled(const struct replay_file *file)
{
    int fd = open_or_create_file(file);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    replay_create_parent_directories(file);
    return open_or_create_file(file);
}

void replay_create_file(const struct replay_file *file)
{
    int fd = replay_open_unprofiled(file);
    if (fd >= 0)
        dlog_sys_close(fd);
}

static bool fill_range(const struct replay *replay, int fd, struct replay_range range)
{
    for (int64_t offset = range.start, written_size; offset < range.end; offset += written_size) {
        int64_t size = MIN(range.end - offset, REPLAY_FILL_CHUNK_SIZE);
        if ((written_size = syscall(SYS_pwrite64, fd, replay->buffers[DLOG_WRITE], size, offset)) <= 0)
            return false;
    }
    return true;
}

static bool is_assigned_to_this_process(const struct replay *replay, size_t file)
{
    return file % replay->communicator->size == (size_t)replay->communicator->process_index;
}

/* A job's inputs are rarely cached when it starts. Only clean pages can be evicted, and one syncfs is much
 * faster than an fsync of each file. */
static bool evict_inputs_from_cache(struct replay *replay)
{
    bool is_synced = false;
    for (size_t i = REPLAY_ROOT_FILE + 1; i < replay->plan.files.count; i++) {
        const struct replay_file *file = replay_get_file(&replay->plan, i);
        int fd = is_assigned_to_this_process(replay, i) && file->input_range.end
                     ? replay_open_unprofiled(file)
                     : -1;
        if (fd < 0)
            continue;
        is_synced =
            is_synced || !syscall(SYS_syncfs, fd) ||
            dlog_set_error(replay->error, "cannot sync the file system of input file %s: %m", file->path + 1);
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
        dlog_sys_close(fd);
        if (!is_synced)
            return false;
    }
    return true;
}

static bool create_input_file(struct replay *replay, const struct replay_file *file)
{
    int fd = replay_open_unprofiled(file);
    bool is_filled = fd >= 0 && fill_range(replay, fd, file->input_range);
    if (is_filled && !dlog_sys_close(fd))
        return true;
    dlog_set_error(replay->error, "cannot create input file %s: %m", file->path + 1);
    if (fd >= 0 && !is_filled)
        dlog_sys_close(fd);
    return false;
}

bool replay_create_input_files(struct replay *replay)
{
    for (size_t i = REPLAY_ROOT_FILE + 1; i < replay->plan.files.count; i++) {
        struct replay_file *file = replay_get_file(&replay->plan, i);
        file->min_size = file->input_range.end;
        if (file->is_preexisting && is_assigned_to_this_process(replay, i) &&
            !create_input_file(replay, file))
            return false;
    }
    return evict_inputs_from_cache(replay);
}

void replay_ensure_data(struct replay *replay, struct replay_file *file, int fd, struct replay_range range)
{
    char path[32];
    struct stat status;
    if (range.end <= file->min_size || range.end == range.start)
        return;
    if (fd >= 0 && !dlog_sys_fstat(fd, &status) && (file->min_size = status.st_size) >= range.end)
        return;
    int64_t start_ns = dlog_read_clock_ns(CLOCK_MONOTONIC);
    /* `fd` may be read-only and its file may have been unlinked, so the file is reopened through /proc. */
    sprintf(path, "/proc/self/fd/%d", fd);
    int writable_fd = fd >= 0 ? dlog_sys_open(path, O_WRONLY, 0) : replay_open_unprofiled(file);
    if (writable_fd < 0)
        return;
    if (!dlog_sys_fstat(writable_fd, &status)) {
        range.start = MAX(range.start, status.st_size);
        if (fill_range(replay, writable_fd, range))
            file->min_size = MAX(range.end, status.st_size);
    }
    dlog_sys_close(writable_fd);
    replay->untimed_ns += dlog_read_clock_ns(CLOCK_MONOTONIC) - start_ns;
}
