#include "darshan-util/archive/index/log-file.h"

#include "darshan-log/base/sys.h"
#include "darshan-util/archive/index/tree-walker.h"
#include "darshan-util/support/units.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LOG_SIZE ((off_t)16 << 30)

/* Returns false, with the reason in `error`, unless the file's type and size are acceptable for a log. */
static bool check_file_status(const struct stat *status, char error[DLOG_ERROR_SIZE])
{
    /* The tree walker passes on only those directories that it could not enter. */
    if (S_ISDIR(status->st_mode))
        snprintf(error, DLOG_ERROR_SIZE,
                 "a directory that cannot be listed, or exceeds the depth limit of %d or the path length "
                 "limit of %d bytes",
                 ARCHIVE_MAX_TREE_DEPTH, PATH_MAX - NAME_MAX - 2);
    else if (!S_ISREG(status->st_mode))
        snprintf(error, DLOG_ERROR_SIZE, "%s, expected a regular file",
                 S_ISLNK(status->st_mode)    ? "a symbolic link"
                 : S_ISFIFO(status->st_mode) ? "a FIFO"
                                             : "a device or socket");
    else if (status->st_size > MAX_LOG_SIZE)
        snprintf(error, DLOG_ERROR_SIZE, "the file size is %s bytes, expected at most %s",
                 FORMAT_COUNT(status->st_size), FORMAT_BYTES(MAX_LOG_SIZE));
    else
        return true;
    return false;
}

int archive_open_log_at(int directory_fd, const char *name, char error[DLOG_ERROR_SIZE])
{
    struct stat status;
    int fd = openat(directory_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        /* The file type, if it is wrong, explains the failure better than errno does. */
        int open_errno = errno;
        if (fstatat(directory_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            check_file_status(&status, error))
            snprintf(error, DLOG_ERROR_SIZE, "%s", dlog_get_error_text(open_errno));
        return -1;
    }
    if (fstat(fd, &status) != 0)
        snprintf(error, DLOG_ERROR_SIZE, "%s", dlog_get_error_text(errno));
    else if (check_file_status(&status, error))
        return fd;
    close(fd);
    return -1;
}

int archive_open_log(const char *path, char error[DLOG_ERROR_SIZE])
{
    char components[PATH_MAX], *rest = components;
    snprintf(components, sizeof components, "%s", path + (*path == '/'));
    int directory_fd = open("/", O_PATH | O_CLOEXEC);
    while (directory_fd >= 0 && strchr(rest, '/')) {
        int child_fd =
            openat(directory_fd, strsep(&rest, "/"), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        close(directory_fd);
        directory_fd = child_fd;
    }
    if (directory_fd < 0) {
        snprintf(error, DLOG_ERROR_SIZE, "%s", dlog_get_error_text(errno));
        return -1;
    }
    int fd = archive_open_log_at(directory_fd, rest, error);
    close(directory_fd);
    return fd;
}

void archive_set_memory_limit_error(char error[DLOG_ERROR_SIZE], size_t max_memory)
{
    snprintf(error, DLOG_ERROR_SIZE, "the analysis ran out of memory or exceeded the --memory limit of %s",
             FORMAT_BYTES(max_memory));
}
