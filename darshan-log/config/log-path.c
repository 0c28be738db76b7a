#include "darshan-log/config/log-path.h"
#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/config/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void get_user_name(char *user, size_t size)
{
    const char *name = *DEFAULT_USERNAME_ENV ? dlog_getenv(DEFAULT_USERNAME_ENV) : NULL;
#ifdef USE_CUSERID
    name = name ?: cuserid(NULL);
#endif
    name = name ?: dlog_getenv("LOGNAME");
    if (name && *name)
        snprintf(user, size, "%s", name);
    else
        snprintf(user, size, "%u", (unsigned)geteuid());
}

bool dlog_choose_log_path(char path[PATH_MAX], const struct dlog_settings *settings,
                          const struct dlog_log_name *name, const char *default_directory)
{
    if (settings->log_file)
        return dlog_make_numbered_path(path, settings->log_file, 1);
    const struct tm *start = &name->start;
    const char *root = settings->flat_log_path ?: settings->log_path ?: default_directory;
    char date[48] = "", user[64], file_name[256];
    if (!root)
        return false;
    if (root == settings->log_path)
        snprintf(date, sizeof date, "%d/%d/%d/", start->tm_year + 1900, start->tm_mon + 1, start->tm_mday);
    get_user_name(user, sizeof user);
    snprintf(file_name, sizeof file_name, "%s_%.80s_id%" PRId64 "-%" PRId64 "_%d-%d-%d-%" PRIu64 "_1.darshan",
             user, basename(name->program), name->jobid, name->pid, start->tm_mon + 1, start->tm_mday,
             start->tm_hour * 3600 + start->tm_min * 60 + start->tm_sec, name->token);
    for (char *character = file_name; *character; character++)
        if (*character == '/' || (unsigned char)*character <= ' ')
            *character = '_';
    return snprintf(path, PATH_MAX, "%s/%s%s", root, date, file_name) < PATH_MAX;
}

/* Creates `path` and up to `remaining_levels` - 1 of its parents, if their names are numeric. The owner of a
 * directory can delete other users' logs in it, so a user creates one only inside a directory that the user
 * owns. */
static void make_dated_directory(struct dlog_io_worker *worker, char *path, int remaining_levels)
{
    char *slash = strrchr(path, '/');
    struct stat parent_status;
    if (!remaining_levels || !slash || slash[1 + strspn(slash + 1, "0123456789")])
        return;
    *slash = '\0';
    if (dlog_io_stat(worker, AT_FDCWD, path, &parent_status, 0) != 0)
        make_dated_directory(worker, path, remaining_levels - 1);
    bool owns_parent =
        dlog_io_stat(worker, AT_FDCWD, path, &parent_status, 0) == 0 && parent_status.st_uid == geteuid();
    *slash = '/';
    if (owns_parent)
        dlog_io_create_directory(worker, path, 0755);
}

void dlog_create_dated_directories(struct dlog_io_worker *worker, const char *path)
{
    char directory[PATH_MAX];
    dlog_get_parent_directory(directory, path);
    make_dated_directory(worker, directory, 3);
}

int dlog_prepare_log_directory(const char *path)
{
    char directory[PATH_MAX + 2];
    dlog_get_parent_directory(directory, path);
    memcpy(directory + strlen(directory), "/.", 3);
    if (dlog_syscall(SYS_faccessat, AT_FDCWD, directory, F_OK) != 0 && errno == ENOENT)
        dlog_create_dated_directories(NULL, path);
    return dlog_syscall(SYS_faccessat, AT_FDCWD, directory, W_OK | X_OK) == 0 ? 0 : errno;
}

bool dlog_format_setup_warning(char *text, size_t size, const struct dlog_settings *settings,
                               const char *log_path, int directory_error)
{
    char directory[PATH_MAX], further_errors[48] = "";
    int length = 0;
    dlog_get_parent_directory(directory, log_path);
    if (settings->error_count > 1)
        snprintf(further_errors, sizeof further_errors, ", with %d more invalid setting%s",
                 settings->error_count - 1, settings->error_count > 2 ? "s" : "");
    if (settings->error_count)
        length = snprintf(text, size, "%s (ignored%s)%s", settings->first_error, further_errors,
                          directory_error ? "; " : "");
    if (directory_error && (size_t)length < size)
        snprintf(text + length, size - length,
                 "cannot write logs in %.200s: %s; `darshan recover --into DIR` can make the log afterwards",
                 directory, dlog_get_error_text(directory_error));
    return settings->error_count || directory_error;
}
