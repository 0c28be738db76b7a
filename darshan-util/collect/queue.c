#include "darshan-util/collect/queue.h"

#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/config/identity.h"
#include "darshan-log/state-file/directory.h"
#include "darshan-log/state-file/disk-layout.h"
#include "darshan-util/collect/mapping.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static struct dlog_job_identity get_copy_identity(const struct collect_queue *queue,
                                                  const struct collect_file *file)
{
    struct dlog_job_identity identity = file->header.identity;
    identity.job_token = queue->collector_id;
    return identity;
}

static bool format_copy_path(char path[PATH_MAX], const struct collect_queue *queue,
                             const struct collect_file *file)
{
    struct dlog_state_file header = {.id = file->header.id, .identity = get_copy_identity(queue, file)};
    return dlog_state_file_format_path(path, queue->directory, &header);
}

/* Returns true if the group is not empty and all its files were copied. */
static bool enqueue_copies(const struct collect_queue *queue, struct collect_group group)
{
    bool ok = group.file_count > 0;
    for (size_t i = 0; ok && i < group.file_count; i++) {
        const struct collect_file *file = &group.files[i];
        struct dlog_job_identity identity = get_copy_identity(queue, file);
        ok = collect_copy_state_file(file, &identity, file->log_path, queue->directory);
    }
    return ok;
}

/* Another collector removes a copy only after it has published a log that contains it. */
static bool are_copies_consumed(const struct collect_queue *queue, struct collect_group group)
{
    char path[PATH_MAX];
    for (size_t i = 0; i < group.file_count; i++)
        if (!format_copy_path(path, queue, &group.files[i]) || access(path, F_OK) == 0 || errno != ENOENT)
            return false;
    return true;
}

/* Retries on ENOENT and ESTALE, because another collector can remove the directory at any time. */
static bool open_lock_file(struct collect_queue *queue)
{
    do {
        struct stat status;
        if (dlog_create_directory(queue->directory, 0700) != 0 && errno != EEXIST)
            return false;
        if (lstat(queue->directory, &status) != 0)
            continue;
        errno = EPERM;
        if (S_ISDIR(status.st_mode) && status.st_uid == geteuid())
            queue->lock_fd = open(queue->lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    } while (queue->lock_fd < 0 && (errno == ENOENT || errno == ESTALE));
    if (queue->lock_fd >= 0)
        fchmod(queue->lock_fd, 0600); /* restores any permission bits that the umask cleared */
    return queue->lock_fd >= 0;
}

/* `command` is F_OFD_SETLK or F_OFD_SETLKW. flock on the log itself would not work: NFS refuses it for a
 * read-only file, and on GPFS it is local to one host. */
static bool set_write_lock(const struct collect_queue *queue, int command)
{
    return fcntl(queue->lock_fd, command, &(struct flock){.l_type = F_WRLCK}) == 0;
}

/* The previous holder unlinks the lock file, so a lock is valid only if `lock_path` still names that file. */
static bool is_lock_file_current(const struct collect_queue *queue)
{
    struct stat fd_status, path_status;
    return fstat(queue->lock_fd, &fd_status) == 0 && fd_status.st_nlink &&
           stat(queue->lock_path, &path_status) == 0 && fd_status.st_ino == path_status.st_ino;
}

enum collect_lock_result collect_acquire_log_lock(struct collect_queue *queue, const char *log_path,
                                                  struct collect_group group)
{
    char log_directory[PATH_MAX];
    const char *log_name = basename(log_path);
    *queue = (struct collect_queue){.lock_fd = -1, .collector_id = dlog_generate_random_id()};
    dlog_get_parent_directory(log_directory, log_path);
    errno = ENAMETOOLONG;
    if (snprintf(queue->directory, PATH_MAX, "%s/.%016" PRIx64 ".darshan_queue", log_directory,
                 dlog_hash_bytes(log_name, strlen(log_name))) >= PATH_MAX ||
        snprintf(queue->lock_path, PATH_MAX, "%s/lock", queue->directory) >= PATH_MAX)
        return COLLECT_LOCK_FAILED;
    for (bool is_enqueued = false; open_lock_file(queue); close(queue->lock_fd), queue->lock_fd = -1) {
        if (!set_write_lock(queue, F_OFD_SETLK)) {
            if (errno != EAGAIN && errno != EACCES) {
                unlink(queue->lock_path);
                return COLLECT_LOCK_UNSUPPORTED;
            }
            queue->has_waited = true;
            is_enqueued = is_enqueued || enqueue_copies(queue, group);
            if (!set_write_lock(queue, F_OFD_SETLKW))
                return COLLECT_LOCK_FAILED;
        }
        if (is_enqueued && are_copies_consumed(queue, group))
            return COLLECT_LOCK_NOT_NEEDED;
        if (is_lock_file_current(queue))
            return COLLECT_LOCK_ACQUIRED;
    }
    return COLLECT_LOCK_FAILED;
}

void collect_release_log_lock(struct collect_queue *queue, struct collect_group group)
{
    char path[PATH_MAX];
    if (queue->lock_fd < 0)
        return;
    for (size_t i = 0; queue->has_waited && i < group.file_count; i++)
        if (format_copy_path(path, queue, &group.files[i]))
            unlink(path);
    if (set_write_lock(queue, F_OFD_SETLK) && is_lock_file_current(queue))
        unlink(queue->lock_path);
    close(queue->lock_fd);
    rmdir(queue->directory);
}
