#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/file-io.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { DESCRIPTOR_PATH_SIZE = 32 };

bool dlog_make_numbered_path(char numbered_path[PATH_MAX], const char *path, unsigned number)
{
    const char *suffix = strrchr(path, '.');
    if (!suffix || strcmp(suffix, ".darshan") != 0)
        suffix = strchr(path, '\0');
    int length = number == 1 ? snprintf(numbered_path, PATH_MAX, "%s", path)
                             : snprintf(numbered_path, PATH_MAX, "%.*s.%u%s", (int)(suffix - path), path,
                                        number, suffix);
    if (length >= PATH_MAX)
        errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

void dlog_get_parent_directory(char directory[PATH_MAX], const char *path)
{
    const char *slash = strrchr(path, '/');
    snprintf(directory, PATH_MAX, "%.*s", slash && slash > path ? (int)(slash - path) : 1,
             slash ? path : ".");
}

static void choose_temporary_path(struct dlog_atomic_file *file)
{
    dlog_get_parent_directory(file->temporary_path, file->path);
    size_t length = strlen(file->temporary_path);
    snprintf(file->temporary_path + length, PATH_MAX - length, "/.%016" PRIx64 ".darshan_partial",
             dlog_generate_random_id());
}

/* Writes the /proc/self/fd path of `fd` to `path`, and returns `path`. */
static const char *format_descriptor_path(char path[DESCRIPTOR_PATH_SIZE], int fd)
{
    snprintf(path, DESCRIPTOR_PATH_SIZE, "/proc/self/fd/%d", fd);
    return path;
}

bool dlog_atomic_file_open(struct dlog_atomic_file *file, const char *path, mode_t mode)
{
    return dlog_atomic_file_open_in_worker(file, NULL, path, mode);
}

bool dlog_atomic_file_open_in_worker(struct dlog_atomic_file *file, struct dlog_io_worker *worker,
                                     const char *path, mode_t mode)
{
    char descriptor_path[DESCRIPTOR_PATH_SIZE];
    struct stat status;
    file->worker = worker;
    file->fd = -1;
    *file->temporary_path = '\0';
    if (!dlog_make_numbered_path(file->path, path, 1))
        return false;
    /* An O_TMPFILE file leaves nothing behind if the process is killed. It needs file system support, and
     * /proc to link it; otherwise a named temporary file is used. */
    dlog_get_parent_directory(file->temporary_path, path);
    file->fd = dlog_io_open(file->worker, file->temporary_path, O_TMPFILE | O_WRONLY, mode);
    *file->temporary_path = '\0';
    if (file->fd >= 0 && dlog_io_stat(file->worker, AT_FDCWD,
                                      format_descriptor_path(descriptor_path, file->fd), &status, 0) == 0)
        return true;
    dlog_atomic_file_discard(file);
    choose_temporary_path(file);
    file->fd = dlog_io_open(file->worker, file->temporary_path, O_CREAT | O_EXCL | O_WRONLY, mode);
    if (file->fd < 0)
        *file->temporary_path = '\0';
    return file->fd >= 0;
}

static bool link_to_path(struct dlog_atomic_file *file, const char *path)
{
    char descriptor_path[DESCRIPTOR_PATH_SIZE];
    const char *source =
        *file->temporary_path ? file->temporary_path : format_descriptor_path(descriptor_path, file->fd);
    if (DLOG_IO_CALL(file->worker, SYS_linkat, AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        return true;
    bool no_hard_links = *file->temporary_path && (errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS);
    return no_hard_links &&
           DLOG_IO_CALL(file->worker, SYS_renameat2, AT_FDCWD, source, AT_FDCWD, path, RENAME_NOREPLACE) == 0;
}

static bool replace_target(struct dlog_atomic_file *file)
{
    char descriptor_path[DESCRIPTOR_PATH_SIZE];
    if (!*file->temporary_path) {
        choose_temporary_path(file);
        if (DLOG_IO_CALL(file->worker, SYS_linkat, AT_FDCWD,
                         format_descriptor_path(descriptor_path, file->fd), AT_FDCWD, file->temporary_path,
                         AT_SYMLINK_FOLLOW) != 0)
            return false;
    }
    return DLOG_IO_CALL(file->worker, SYS_renameat2, AT_FDCWD, file->temporary_path, AT_FDCWD, file->path,
                        0) == 0;
}

static bool assign_path(struct dlog_atomic_file *file, enum dlog_if_exists if_exists)
{
    if (if_exists == DLOG_IF_EXISTS_REPLACE)
        return replace_target(file);
    enum { MAX_NUMBER = 1000000 }; /* A faulty file system may report that every path exists. */
    char path[PATH_MAX];
    for (unsigned number = 1; number <= MAX_NUMBER && dlog_make_numbered_path(path, file->path, number);
         number++) {
        if (link_to_path(file, path)) {
            memcpy(file->path, path, strlen(path) + 1);
            return true;
        }
        if (errno != EEXIST || if_exists == DLOG_IF_EXISTS_FAIL)
            break;
    }
    return false;
}

bool dlog_atomic_file_publish(struct dlog_atomic_file *file, enum dlog_if_exists if_exists)
{
    /* Network file systems report ENOSPC only at close. Closing a duplicate gets that error while the
     * original descriptor is still open for linking. */
    int duplicate_fd = (int)DLOG_IO_CALL(file->worker, SYS_fcntl, file->fd, F_DUPFD_CLOEXEC, 0);
    bool published =
        duplicate_fd >= 0 && dlog_io_close(file->worker, duplicate_fd) == 0 && assign_path(file, if_exists);
    dlog_atomic_file_discard(file);
    return published;
}

void dlog_atomic_file_discard(struct dlog_atomic_file *file)
{
    int error = errno;
    if (file->fd >= 0)
        dlog_io_close(file->worker, file->fd);
    if (*file->temporary_path)
        dlog_io_unlink(file->worker, file->temporary_path);
    file->fd = -1;
    *file->temporary_path = '\0';
    errno = error;
}
