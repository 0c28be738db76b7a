#include "darshan-util/collect/log-identity.h"

#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/sys.h"
#include "darshan-log/format/metadata-keys.h"
#include "darshan-util/reader/open.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

uint64_t collect_get_log_token(const struct dlog_reader *log, const char *key)
{
    return strtoull(dlog_reader_metadata(log, key) ?: "0", NULL, 16);
}

struct collect_log_identity collect_read_log_identity(const char *path)
{
    struct collect_log_identity identity = {0};
    struct stat status;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return identity;
    bool is_owned = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid();
    struct dlog_reader *log = is_owned ? dlog_reader_open_job(fd) : NULL;
    if (log)
        identity = (struct collect_log_identity){
            .job_token = collect_get_log_token(log, DLOG_JOB_TOKEN_KEY),
            .world_token = collect_get_log_token(log, DLOG_WORLD_TOKEN_KEY),
            .has_termination = dlog_reader_metadata(log, DLOG_TERMINATION_KEY),
            .has_missing_ranks = dlog_reader_metadata(log, DLOG_MISSING_RANKS_KEY),
        };
    dlog_reader_close(log);
    close(fd);
    return identity;
}

bool collect_find_next_job_log(char path[PATH_MAX], const char *planned_path, uint64_t job_token,
                               unsigned *number)
{
    struct stat status;
    while (dlog_make_numbered_path(path, planned_path, ++*number) && lstat(path, &status) == 0)
        if (collect_read_log_identity(path).job_token == job_token)
            return true;
    return false;
}

const char *collect_get_launch_suffix(const char *planned_path, const struct dlog_job_identity *identity)
{
    const char *suffix = strrchr(basename(planned_path), '-');
    return suffix && identity->job_token == identity->world_token &&
                   strtoull(suffix + 1, NULL, 10) == identity->world_token
               ? suffix
               : NULL;
}

struct log_search {
    const char *suffix;
    uint64_t world_token;
    char directory[PATH_MAX], *path;
    bool is_found;
};

static void match_log_name(const char *name, void *context)
{
    struct log_search *search = context;
    if (!search->is_found && !strcmp(strrchr(name, '-') ?: "", search->suffix) &&
        snprintf(search->path, PATH_MAX, "%s/%s", search->directory, name) < PATH_MAX)
        search->is_found = collect_read_log_identity(search->path).world_token == search->world_token;
}

bool collect_find_log_by_suffix(char path[PATH_MAX], const char *planned_path, const char *suffix,
                                uint64_t world_token)
{
    struct log_search search = {suffix, world_token, .path = path};
    dlog_get_parent_directory(search.directory, planned_path);
    match_log_name(basename(planned_path), &search);
    if (!search.is_found)
        dlog_list_directory(search.directory, match_log_name, &search);
    return search.is_found;
}

bool collect_can_add_rank(const char *path, uint64_t job_token, int64_t rank)
{
    char error[DLOG_ERROR_SIZE];
    struct collect_log_identity identity = collect_read_log_identity(path);
    struct dlog_reader *log =
        identity.job_token == job_token && identity.has_missing_ranks ? dlog_reader_open(path, error) : NULL;
    if (!log)
        return false;
    bool has_rank = false;
    dlog_reader_select(log, DLOG_PROCESS);
    for (const dlog_word *process; !has_rank && (process = dlog_reader_next(log));)
        has_rank = process[DLOG_RANK].i == rank;
    dlog_reader_close(log);
    return !has_rank;
}
