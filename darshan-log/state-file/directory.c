#include "darshan-log/state-file/directory.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/state-file/lock.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>

const char *dlog_choose_state_root(const struct dlog_mounts *mounts, const char *root)
{
    return dlog_is_local_path(mounts, root) ? root : "/dev/shm";
}

bool dlog_get_state_directory(char directory[PATH_MAX], const char *root, bool create)
{
    return dlog_get_user_directory(directory, dlog_choose_state_root(NULL, root), create);
}

/* On Btrfs, a store to a mapped file needs new space, and raises SIGBUS if there is none, unless the file has
 * inherited this flag. A seccomp filter may forbid ioctl. */
static void disable_copy_on_write(const char *directory)
{
    int flags[2] = {0}; /* The kernel uses an int, but the requests are declared with a long. */
    int fd = dlog_has_seccomp_filter ? -1 : dlog_sys_open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
    if (fd < 0)
        return;
    if (dlog_syscall(SYS_ioctl, fd, FS_IOC_GETFLAGS, flags) == 0)
        dlog_syscall(SYS_ioctl, fd, FS_IOC_SETFLAGS, (int[2]){flags[0] | FS_NOCOW_FL});
    dlog_sys_close(fd);
}

bool dlog_get_user_directory(char directory[PATH_MAX], const char *root, bool create)
{
    struct stat status;
    uid_t uid = geteuid();
    if (snprintf(directory, PATH_MAX, "%s/darshan-%u", root, (unsigned)uid) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    if (dlog_sys_fstatat(AT_FDCWD, directory, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (!create || (dlog_create_directory(directory, 0700) != 0 && errno != EEXIST))
            return false;
        disable_copy_on_write(directory);
        if (dlog_sys_fstatat(AT_FDCWD, directory, &status, AT_SYMLINK_NOFOLLOW) != 0)
            return false;
    }
    errno = EPERM;
    return S_ISDIR(status.st_mode) && status.st_uid == uid && !(status.st_mode & 077);
}

void dlog_format_state_file_name(dlog_state_file_name name, uint64_t job_token, uint64_t id)
{
    snprintf(name, sizeof(dlog_state_file_name), "%016" PRIx64 "-%016" PRIx64 DLOG_STATE_FILE_SUFFIX,
             job_token, id);
}

bool dlog_is_state_file_name(const char *name, uint64_t job_token)
{
    enum { PREFIX_LENGTH = 17, SUFFIX_OFFSET = 33 };
    dlog_state_file_name sample;
    dlog_format_state_file_name(sample, job_token, 0);
    return strlen(name) == sizeof sample - 1 && !memcmp(name, sample, PREFIX_LENGTH) &&
           !strcmp(name + SUFFIX_OFFSET, DLOG_STATE_FILE_SUFFIX);
}

bool dlog_state_file_format_path(char path[PATH_MAX], const char *directory,
                                 const struct dlog_state_file *header)
{
    dlog_state_file_name name;
    dlog_format_state_file_name(name, header->identity.job_token, header->id);
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%s", directory, name) < PATH_MAX;
}

bool dlog_is_private_file(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

uint64_t dlog_get_allocated_size(const struct stat *status)
{
    return MAX(status->st_blocks * S_BLKSIZE, MIN(status->st_size, 4096));
}

/* Returns whether `fd` is a state file of another version. Only the release that wrote such a file can
 * recover it, so its retention is left to that release. */
static bool is_other_version(int fd)
{
    char magic[sizeof DLOG_STATE_FILE_MAGIC - 1];
    const size_t version_index = sizeof magic - 1;
    return dlog_syscall(SYS_pread64, fd, magic, sizeof magic, 0) == sizeof magic &&
           !memcmp(magic, DLOG_STATE_FILE_MAGIC, version_index) &&
           magic[version_index] != DLOG_STATE_FILE_MAGIC[version_index];
}

struct sweep {
    const char *directory;
    time_t cutoff_time;
};

static void remove_if_expired(const char *name, void *context)
{
    const struct sweep *sweep = context;
    char path[PATH_MAX];
    struct stat status;
    if (snprintf(path, sizeof path, "%s/%s", sweep->directory, name) >= PATH_MAX ||
        dlog_sys_fstatat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        status.st_mtime >= sweep->cutoff_time)
        return;
    int fd = dlog_sys_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
    if (fd < 0)
        return;
    /* Stores through a mapping need not update the modification time, so it is refreshed for a running
     * process. */
    if (dlog_state_file_is_live(fd))
        dlog_syscall(SYS_utimensat, fd, NULL, NULL, 0);
    else if (!is_other_version(fd))
        dlog_sys_unlink(path);
    dlog_sys_close(fd);
}

void dlog_sweep_state_directory(const char *directory, double retention_days)
{
    enum { SECONDS_PER_HOUR = 3600 };
    char marker_path[PATH_MAX];
    struct stat status;
    time_t now = time(NULL);
    if (snprintf(marker_path, sizeof marker_path, "%s/swept", directory) >= PATH_MAX ||
        (dlog_sys_fstatat(AT_FDCWD, marker_path, &status, 0) == 0 &&
         status.st_mtime > now - SECONDS_PER_HOUR))
        return;
    int fd = dlog_sys_open(marker_path, O_CREAT | O_WRONLY | O_TRUNC | O_NOFOLLOW, 0600);
    if (fd >= 0)
        dlog_sys_close(fd);
    dlog_list_directory(directory, remove_if_expired,
                        &(struct sweep){directory, now - (time_t)(retention_days * 24 * SECONDS_PER_HOUR)});
}
