#include "darshan-util/supervisor/descriptors.h"

#include "darshan-log/base/sys.h"
#include "darshan-log/config/environment.h"
#include "darshan-util/supervisor/processes.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STDERR_LINK "/proc/self/fd/2"
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
enum { PROC_PATH_SIZE = 96 };

static int read_descriptor_table_size(void)
{
    enum { DEFAULT_SIZE = 1024 };
    char text[1024];
    const char *field =
        dlog_read_small_file("/proc/self/status", text, sizeof text) > 0 ? strstr(text, "FDSize:") : NULL;
    return field ? (int)strtol(field + strlen("FDSize:"), NULL, 10) : DEFAULT_SIZE;
}

/* Linux has close_range since 5.9. */
static void close_descriptor_range(int first, int last)
{
    if (first > last || syscall(SYS_close_range, first, last, 0) == 0)
        return;
    for (int fd = first, end = last == INT_MAX ? read_descriptor_table_size() : last + 1; fd < end; fd++)
        close(fd);
}

void supervisor_close_descriptors(const int *kept_fds, int kept_count)
{
    for (int i = 0; i <= kept_count; i++)
        close_descriptor_range(i ? kept_fds[i - 1] + 1 : 0, i < kept_count ? kept_fds[i] - 1 : INT_MAX);
}

/* fdinfo has a line "lock: ..." for each lock that was taken through `fd`. Unlike fstat, reading it does not
 * access the file. */
static bool has_descriptor_info(int fd, const char *pattern)
{
    char path[PROC_PATH_SIZE], text[1024];
    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", fd);
    return dlog_read_small_file(path, text, sizeof text) > 0 && strstr(text, pattern);
}

static void retain_descriptor(struct supervisor_retained_descriptors *retained, int fd)
{
    int index = 0;
    while (index < retained->count && retained->fds[index] < fd)
        index++;
    if (retained->count == SUPERVISOR_MAX_RETAINED_DESCRIPTORS ||
        (index < retained->count && retained->fds[index] == fd))
        return;
    memmove(&retained->fds[index + 1], &retained->fds[index], (retained->count++ - index) * sizeof fd);
    retained->fds[index] = fd;
}

static void retain_if_posix_locked(const char *name, void *retained)
{
    int fd = (int)strtol(name, NULL, 10);
    if (has_descriptor_info(fd, " POSIX "))
        retain_descriptor(retained, fd);
}

bool supervisor_has_posix_lock(void)
{
    struct supervisor_retained_descriptors locked = {0};
    dlog_list_directory("/proc/self/fd", retain_if_posix_locked, &locked);
    return locked.count > 0;
}

void supervisor_unshare_descriptors(void)
{
    enum { UNSHARE_FLAG = 2 }; /* CLOSE_RANGE_UNSHARE */
    /* The seccomp filters of containers often reject unshare. */
    if (unshare(CLONE_FILES) != 0)
        syscall(SYS_close_range, INT_MAX, INT_MAX, UNSHARE_FLAG);
}

void supervisor_close_inherited_descriptors(struct supervisor_retained_descriptors *retained)
{
    /* stderr is for the supervisor's messages. A PMI launcher kills the whole rank, including the supervisor
     * that is writing the log, at the EOF of PMI_FD. A POSIX lock that the command could not take over ends
     * with any close. */
    const int needed_fds[] = {STDERR_FILENO, (int)dlog_getenv_count("PMI_FD")};
    *retained = (struct supervisor_retained_descriptors){0};
    for (size_t i = 0; i < sizeof needed_fds / sizeof *needed_fds; i++)
        if (needed_fds[i] >= 0 && fcntl(needed_fds[i], F_GETFD) >= 0)
            retain_descriptor(retained, needed_fds[i]);
    dlog_list_directory("/proc/self/fd", retain_if_posix_locked, retained);
    supervisor_close_descriptors(retained->fds, retained->count);
    syscall(SYS_chdir, "/");
}

/* Files are compared by the targets of their links in /proc, such as "pipe:[1234]". */
struct file_search {
    pid_t pid;
    char target[PATH_MAX], fd_directory[PROC_PATH_SIZE];
    bool is_found;
};

static void read_link_target(char target[PATH_MAX], const char *directory, const char *name)
{
    char path[2 * PROC_PATH_SIZE];
    snprintf(path, sizeof path, "%s/%.16s", directory, name);
    ssize_t length = readlink(path, target, PATH_MAX - 1);
    target[length < 0 ? 0 : length] = '\0';
}

static void compare_descriptor(const char *name, void *context)
{
    struct file_search *search = context;
    char target[PATH_MAX];
    if (search->is_found)
        return;
    read_link_target(target, search->fd_directory, name);
    search->is_found = *target && !strcmp(target, search->target);
}

static void select_running_thread(const char *name, void *context)
{
    struct file_search *search = context;
    pid_t thread_id = (pid_t)strtol(name, NULL, 10);
    if (!*search->fd_directory && !supervisor_read_process_status(search->pid, thread_id).is_exiting)
        snprintf(search->fd_directory, PROC_PATH_SIZE, "/proc/%d/task/%d/fd", search->pid, thread_id);
}

/* A reopened regular file would have its own offset, so later output would overwrite the supervisor's. */
static bool is_harmless_to_retain(int fd, const char *target)
{
    bool is_regular_file = *target == '/' && !isatty(fd) && fcntl(fd, F_GETPIPE_SZ) < 0;
    return is_regular_file && !has_descriptor_info(fd, "lock:");
}

/* A command whose descriptors cannot be read, such as a set-user-ID program, counts as having closed the
 * file. One that is exiting does not. */
static bool should_release(int fd, pid_t command)
{
    struct file_search search = {command};
    char name[16], path[PROC_PATH_SIZE];
    snprintf(name, sizeof name, "%d", fd);
    read_link_target(search.target, "/proc/self/fd", name);
    snprintf(search.fd_directory, PROC_PATH_SIZE, "/proc/%d/fd", command);
    compare_descriptor(name, &search);
    if (search.is_found || is_harmless_to_retain(fd, search.target))
        return false;
    *search.fd_directory = '\0';
    snprintf(path, sizeof path, "/proc/%d/task", command);
    if (!dlog_list_directory(path, select_running_thread, &search))
        return lseek(fd, 0, SEEK_CUR) < 0 &&
               !isatty(fd); /* Without /proc, only a pipe or socket is released. */
    if (!*search.fd_directory)
        return false;
    dlog_list_directory(search.fd_directory, compare_descriptor, &search);
    return !search.is_found;
}

/* Replaces stderr with a new descriptor of the same file. */
static bool reopen_stderr(int flags)
{
    int fd = open(STDERR_LINK, flags);
    bool ok = fd >= 0 && dup2(fd, STDERR_FILENO) >= 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

bool supervisor_poll_retained_descriptors(struct supervisor_retained_descriptors *retained, pid_t command)
{
    bool is_release_pending = false;
    for (int i = 0; i < retained->count; i++) {
        int fd = retained->fds[i];
        bool is_closed = fd >= 0 && should_release(fd, command);
        if (is_closed && retained->was_closed_by_command[i]) {
            retained->fds[i] = -1;
            /* An O_PATH descriptor is neither a writer nor a holder of locks. */
            if (fd == STDERR_FILENO && reopen_stderr(O_PATH))
                retained->has_released_stderr = true;
            else
                close(fd);
        }
        retained->was_closed_by_command[i] = is_closed;
        is_release_pending |= is_closed && retained->fds[i] >= 0;
    }
    return is_release_pending;
}

void supervisor_restore_stderr(const struct supervisor_retained_descriptors *retained)
{
    if (retained->has_released_stderr)
        reopen_stderr(O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY);
}
