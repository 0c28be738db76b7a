#include "darshan-util/archive/log-tree.h"

#include "darshan-log/build/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { PARENT_MODE = 0755 };
enum level { YEAR, MONTH, DAY };

struct tree_builder {
    const struct archive_log_tree_options *options;
    uid_t owner;
    gid_t reader_group;
    int year;
    char path[PATH_MAX + 32]; /* the current directory's path, for error messages */
    struct archive_log_tree_stats *stats;
    struct dlog_error *error;
};

static bool set_owner_and_mode(struct tree_builder *builder, int fd, enum level level, bool is_new)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return dlog_set_error(builder->error, "cannot stat the directory %s: %m", builder->path);
    if (level == DAY && builder->options->reader_group == ARCHIVE_NO_GROUP && !is_new &&
        status.st_uid == builder->owner && (status.st_mode & ALLPERMS) == DLOG_GROUP_DAY_DIRECTORY_MODE)
        builder->reader_group = status.st_gid;
    bool has_reader_group = level == DAY && builder->reader_group != ARCHIVE_NO_GROUP;
    gid_t group = has_reader_group ? builder->reader_group : status.st_gid;
    mode_t mode = has_reader_group ? DLOG_GROUP_DAY_DIRECTORY_MODE
                  : level == DAY   ? DLOG_DAY_DIRECTORY_MODE
                                   : PARENT_MODE;
    bool needs_chown = status.st_uid != builder->owner || status.st_gid != group;
    if (needs_chown && fchown(fd, builder->owner, group) != 0)
        return dlog_set_error(builder->error, "cannot change the owner of %s to uid %u and gid %u: %m",
                              builder->path, builder->owner, group);
    bool needs_chmod =
        needs_chown || (status.st_mode & ALLPERMS) != mode; /* chown can clear the setgid bit */
    if (needs_chmod && fchmod(fd, mode) != 0)
        return dlog_set_error(builder->error, "cannot change the mode of %s to %#o: %m", builder->path, mode);
    builder->stats->created_count += is_new;
    builder->stats->repaired_count += needs_chmod && !is_new;
    return true;
}

static int count_days_in_month(int year, int month)
{
    /* tm_mon counts from 0, so this is day 0 of the next month, which timegm normalizes to the last day. */
    struct tm date = {.tm_year = year - 1900, .tm_mon = month};
    timegm(&date);
    return date.tm_mday;
}

/* Creates or repairs the directory `number` in `parent_fd`, and all levels below it. */
static bool create_subtree(struct tree_builder *builder, int parent_fd, enum level level, int number)
{
    char *parent_end = strchr(builder->path, '\0');
    const char *name = parent_end + 1;
    sprintf(parent_end, "/%d", number);
    bool is_new = mkdirat(parent_fd, name, 0700) == 0;
    int fd = is_new || errno == EEXIST
                 ? openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                 : -1;
    if (fd < 0)
        return dlog_set_error(builder->error, "cannot create the directory %s: %m", builder->path);
    bool ok = set_owner_and_mode(builder, fd, level, is_new);
    int child_count = level == YEAR ? 12 : level == MONTH ? count_days_in_month(builder->year, number) : 0;
    for (int child = 1; ok && child <= child_count; child++)
        ok = create_subtree(builder, fd, level + 1, child);
    close(fd);
    *parent_end = '\0';
    return ok;
}

/* Checks the owner and mode of the root directory, and sets `builder->owner`. */
static bool check_root(struct tree_builder *builder, int fd, const struct dlog_message_handler *warnings)
{
    const char *root = builder->options->root;
    struct stat status;
    if (fstat(fd, &status) != 0)
        return dlog_set_error(builder->error, "cannot stat the directory %s: %m", root);
    mode_t mode = status.st_mode & ALLPERMS;
    if (geteuid() && status.st_uid != geteuid())
        return dlog_set_error(builder->error,
                              "%s is owned by uid %u, expected %u; run this as its owner or as root", root,
                              status.st_uid, geteuid());
    if (mode & (S_IWGRP | S_IWOTH) && !(mode & S_ISVTX))
        return dlog_set_error(
            builder->error,
            "%s has mode %#o, so other users could replace its year directories; run chmod go-w on it", root,
            mode);
    if (!(mode & S_IXOTH))
        dlog_report_message(
            warnings, "%s has mode %#o, so other users cannot reach the log directories in it", root, mode);
    builder->owner = status.st_uid;
    return true;
}

bool archive_create_log_tree(const struct archive_log_tree_options *options,
                             struct archive_log_tree_stats *stats,
                             const struct dlog_message_handler *warnings, struct dlog_error *error)
{
    struct tree_builder builder = {
        .options = options, .reader_group = options->reader_group, .stats = stats, .error = error};
    *stats = (struct archive_log_tree_stats){0};
    snprintf(builder.path, PATH_MAX, "%s", options->root);
    bool exists = mkdir(options->root, PARENT_MODE) == 0 || errno == EEXIST;
    int fd = exists ? open(options->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        return dlog_set_error(error, "cannot create the directory %s: %m", options->root);
    bool ok = check_root(&builder, fd, warnings);
    for (builder.year = options->first_year; ok && builder.year <= options->last_year; builder.year++)
        ok = create_subtree(&builder, fd, YEAR, builder.year);
    close(fd);
    return ok;
}
