#include "darshan-util/collect/recovery.h"

#include "darshan-log/base/sys.h"
#include "darshan-log/state-file/directory.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

struct recovery {
    const struct collect_options *options;
    const char *root;
    double retention_days;
    bool ok;
};

static bool recover_own_jobs(const struct recovery *recovery)
{
    char user_directory[PATH_MAX];
    bool has_user_directory = dlog_get_user_directory(user_directory, recovery->root, false);
    if (!has_user_directory && errno != ENOENT) {
        dlog_report_message(
            recovery->options->error_handler,
            "%s is not a private directory of uid %u (expected mode 0700); its state files are not collected",
            user_directory, (unsigned)geteuid());
        return false;
    }
    /* `root` is scanned too: it may be a user's directory itself, or a log directory, where a process saves
     * its state file if it has no other directory. */
    const char *directories[] = {user_directory, recovery->root, NULL};
    bool ok = collect_state_files(recovery->options, has_user_directory ? directories : directories + 1);
    if (has_user_directory)
        dlog_sweep_state_directory(user_directory, recovery->retention_days);
    return ok;
}

/* A state file names the path of its log, so root must write that log with only the owner's permissions.
 * `directory_gid` is used if the user has no passwd entry, unless it is 0. */
static bool drop_privileges(uid_t uid, gid_t directory_gid)
{
    const struct passwd *entry = getpwuid(uid);
    gid_t gid = entry ? entry->pw_gid : directory_gid ?: uid;
    return (entry ? initgroups(entry->pw_name, gid) : setgroups(0, NULL)) == 0 && setgid(gid) == 0 &&
           setuid(uid) == 0;
}

static bool recover_in_child(const struct recovery *recovery, const char *directory,
                             const struct stat *status)
{
    const struct dlog_message_handler *error_handler = recovery->options->error_handler;
    /* The callbacks may print. Flushing here and in the child writes their output exactly once. */
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        bool ok = drop_privileges(status->st_uid, status->st_gid);
        if (ok)
            ok = recover_own_jobs(recovery);
        else
            dlog_report_message(error_handler, "cannot switch to uid %u, the owner of %s: %m",
                                (unsigned)status->st_uid, directory);
        fflush(NULL);
        _exit(!ok);
    }
    if (child < 0)
        dlog_report_message(error_handler, "cannot fork a process to collect %s: %m", directory);
    int wait_status;
    return child > 0 && waitpid(child, &wait_status, 0) == child && wait_status == 0;
}

/* Recovers the entry `name` of the root directory if it is darshan-UID and is owned by that non-root UID. */
static void recover_user_directory(const char *name, void *context)
{
    static const char prefix[] = "darshan-";
    struct recovery *recovery = context;
    char path[PATH_MAX], expected_name[32];
    struct stat status;
    snprintf(path, sizeof path, "%s/%s", recovery->root, name);
    if (strncmp(name, prefix, strlen(prefix)) != 0 || lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) ||
        !status.st_uid)
        return;
    snprintf(expected_name, sizeof expected_name, "%s%u", prefix, (unsigned)status.st_uid);
    if (!strcmp(name, expected_name))
        recovery->ok &= recover_in_child(recovery, path, &status);
}

static bool check_directory(const struct collect_options *options, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            return true;
        errno = ENOTDIR;
    }
    dlog_report_message(options->error_handler, "%s: %m", path);
    return false;
}

static bool recover_root(const struct collect_options *options, const char *root, double retention_days)
{
    struct recovery recovery = {options, root, retention_days};
    recovery.ok = recover_own_jobs(&recovery);
    if (geteuid() == 0)
        dlog_list_directory(root, recover_user_directory, &recovery);
    return recovery.ok;
}

bool collect_recover_jobs(const struct collect_options *options, const char *root, double retention_days)
{
    if (!check_directory(options, root) ||
        (options->output_directory && !check_directory(options, options->output_directory)))
        return false;
    const char *local_root = dlog_choose_state_root(NULL, root);
    bool ok = recover_root(options, root, retention_days);
    return (local_root == root || recover_root(options, local_root, retention_days)) && ok;
}
