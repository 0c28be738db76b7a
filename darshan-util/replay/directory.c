#include "darshan-util/replay/directory.h"

#include "darshan-log/base/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

enum { MAX_DIRECTORY_NUMBER = 100000 };

bool replay_get_free_bytes(const struct replay *replay, double *free_bytes)
{
    const char *directory = replay->options->output_directory;
    struct statfs file_system;
    /* ENOENT implies that the path is shorter than PATH_MAX, which bounds the copy on the stack. */
    if (syscall(SYS_statfs, directory, &file_system) &&
        (errno != ENOENT || syscall(SYS_statfs, dirname(strdupa(directory)), &file_system)))
        return dlog_set_error(replay->error, "cannot get the free space of %s: %m", directory);
    /* Some file systems report a size of 0 blocks. Their space is treated as unlimited. */
    *free_bytes = file_system.f_blocks ? (double)file_system.f_bavail * file_system.f_frsize : 0x1p63;
    return true;
}

/* Returns false, with errno set, if the path is too long. */
static bool format_directory_path(char path[PATH_MAX], const struct replay *replay, int directory_number)
{
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/replay-%d", replay->options->output_directory, directory_number) <
           PATH_MAX;
}

int replay_create_directory(const struct replay *replay)
{
    char path[PATH_MAX];
    if (!dlog_create_directory(replay->options->output_directory, 0777) || errno == EEXIST)
        for (int number = 1; number <= MAX_DIRECTORY_NUMBER && format_directory_path(path, replay, number);
             number++) {
            if (!dlog_create_directory(path, 0700))
                return number;
            if (errno != EEXIST)
                break;
        }
    dlog_set_error(replay->error, "cannot create a directory in %s: %m", replay->options->output_directory);
    return 0;
}

/* Other users may be able to rename entries of the output directory, so the replay directory is opened
 * without following a link, and its owner is checked. */
bool replay_enter_directory(const struct replay *replay, int directory_number)
{
    char path[PATH_MAX];
    struct stat status;
    int fd = format_directory_path(path, replay, directory_number)
                 ? dlog_sys_open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0)
                 : -1;
    bool has_entered = fd >= 0 && !dlog_sys_fstat(fd, &status) && !fchdir(fd);
    if (!has_entered)
        dlog_set_error(
            replay->error,
            "cannot change the working directory to %s, which must be accessible to all processes: %m", path);
    else if (geteuid() && status.st_uid != geteuid())
        has_entered = dlog_set_error(replay->error, "%s is owned by uid %u, expected uid %u", path,
                                     status.st_uid, geteuid());
    if (fd >= 0)
        dlog_sys_close(fd);
    return has_entered;
}
