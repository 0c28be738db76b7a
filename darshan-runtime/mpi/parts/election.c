#include "darshan-runtime/mpi/parts/election.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/state-file/parts.h"
#include "darshan-runtime/mpi/parts/log-warning.h"
#include "darshan-runtime/mpi/parts/merge-parts.h"
#include "darshan-runtime/process/job-identity.h"

#include <stdio.h>
#include <string.h>

/* The content of the file DLOG_PARTS_PROGRESS_NAME. It describes a log that lacks ranks. */
struct progress {
    size_t part_count;
    struct stat log_status;
    char log_path[PATH_MAX];
};

struct election {
    struct drt_process *process;
    bool expects_more_parts;
    struct drt_part_list parts;
    struct progress progress;
    char lock_path[PATH_MAX + 16], progress_path[PATH_MAX + 16];
};

static void append_part_id(const char *name, void *ids)
{
    uint64_t id;
    if (dlog_parse_part_name(name, &id))
        dlog_buffer_append(ids, &id, sizeof id);
}

/* Returns the number of parts, or -1. */
static ssize_t list_parts(struct drt_part_list *parts)
{
    parts->ids.size = 0;
    if (!dlog_io_list_directory(parts->worker, parts->directory, append_part_id, &parts->ids))
        return -1;
    errno = ENOMEM;
    return parts->ids.failed ? -1 : (ssize_t)(parts->ids.size / sizeof(uint64_t));
}

static void remove_parts(const struct drt_part_list *parts)
{
    char path[PATH_MAX];
    const uint64_t *ids = (const void *)parts->ids.data;
    for (size_t i = 0; i < parts->ids.size / sizeof *ids; i++)
        if (dlog_format_part_path(path, parts->directory, ids[i]))
            dlog_io_unlink(parts->worker, path);
    dlog_remove_parts_directory(parts->worker, parts->directory);
}

/* Fails with ESTALE if the log has changed, because `darshan recover` may have added other state files. */
static bool read_progress(struct election *election)
{
    struct dlog_io_worker *worker = election->parts.worker;
    struct progress *progress = &election->progress;
    struct stat status;
    memset(progress, 0, sizeof *progress);
    int fd = dlog_io_open(worker, election->progress_path, O_RDONLY | O_NOFOLLOW, 0);
    if (fd < 0)
        return errno == ENOENT;
    bool is_read = dlog_io_read_at(worker, fd, progress, sizeof *progress, 0);
    dlog_io_close(worker, fd);
    progress->log_path[PATH_MAX - 1] = '\0';
    if (!is_read || dlog_io_stat(worker, AT_FDCWD, progress->log_path, &status, 0) != 0)
        return false;
    errno = ESTALE;
    return status.st_ino == progress->log_status.st_ino && status.st_size == progress->log_status.st_size;
}

static bool write_progress(struct election *election)
{
    struct dlog_io_worker *worker = election->parts.worker;
    struct progress *progress = &election->progress;
    int fd = dlog_io_open(worker, election->progress_path, O_CREAT | O_WRONLY | O_NOFOLLOW, 0600);
    bool is_written = fd >= 0 &&
                      dlog_io_stat(worker, AT_FDCWD, progress->log_path, &progress->log_status, 0) == 0 &&
                      dlog_io_write_at(worker, fd, progress, sizeof *progress, 0);
    return fd >= 0 && dlog_io_close(worker, fd) == 0 && is_written;
}

/* Called with the lock held. Brings the log up to date with the parts. Sets `is_final` if no part is needed
 * any more. Returns 0 or an errno value. */
static int update_log(struct election *election, bool *is_final)
{
    bool has_all_ranks = false;
    ssize_t part_count = list_parts(&election->parts);
    *is_final = !part_count;
    if (part_count < 0 || (part_count && !read_progress(election)))
        return errno;
    if ((size_t)part_count <= election->progress.part_count)
        return 0;
    int error =
        drt_merge_parts(election->process, &election->parts, election->progress.log_path, &has_all_ranks);
    election->progress.part_count = part_count;
    *is_final = !error && (has_all_ranks || !election->expects_more_parts);
    return error || *is_final || write_progress(election) ? error : errno;
}

/* The lock is a directory, because mkdir is atomic on file systems that have no working locks. Sets
 * `keeps_parts` as drt_write_log_if_elected's result. Returns 0 or an errno value. */
static int run_election(struct election *election, bool *keeps_parts)
{
    struct dlog_io_worker *worker = election->parts.worker;
    do {
        bool is_final;
        *keeps_parts = false;
        if (DLOG_IO_CALL(worker, SYS_mkdirat, AT_FDCWD, election->lock_path, 0700) != 0)
            return errno == EEXIST || errno == ENOENT ? 0 : errno;
        int error = update_log(election, &is_final);
        if (is_final) {
            remove_parts(&election->parts);
            return 0;
        }
        *keeps_parts = true;
        DLOG_IO_CALL(worker, SYS_unlinkat, AT_FDCWD, election->lock_path, AT_REMOVEDIR);
        if (error)
            return error;
    } while (list_parts(&election->parts) > (ssize_t)election->progress.part_count);
    return 0;
}

bool drt_write_log_if_elected(struct drt_process *process, const char *parts_directory,
                              bool expects_more_parts)
{
    static struct election election;
    struct dlog_io_worker worker;
    bool keeps_parts;
    election.process = process;
    election.expects_more_parts = expects_more_parts;
    election.parts = (struct drt_part_list){&worker, parts_directory};
    snprintf(election.lock_path, sizeof election.lock_path, "%s/" DLOG_PARTS_LOCK_NAME, parts_directory);
    snprintf(election.progress_path, sizeof election.progress_path, "%s/" DLOG_PARTS_PROGRESS_NAME,
             parts_directory);
    dlog_io_worker_start(&worker, parts_directory);
    int error = run_election(&election, &keeps_parts);
    dlog_io_worker_stop(&worker);
    dlog_buffer_free(&election.parts.ids);
    if (error)
        drt_warn_of_unwritten_log(process->state_file->identity.rank,
                                  *election.progress.log_path ? election.progress.log_path : drt_job.log_path,
                                  error);
    return keeps_parts || error;
}
