#include "darshan-runtime/mpi/parts/node-part.h"
#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/config/log-path.h"
#include "darshan-log/state-file/directory.h"
#include "darshan-log/state-file/lock.h"
#include "darshan-log/state-file/parts.h"
#include "darshan-runtime/lifecycle/shutdown.h"
#include "darshan-runtime/mpi/parts/log-warning.h"
#include "darshan-runtime/process/job-identity.h"
#include "darshan-runtime/store/state-file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

/* The ranks of this MPI_COMM_WORLD that have state files in this rank's state directory. */
struct local_ranks {
    struct dlog_state_file_view own_file;
    char state_directory[PATH_MAX];
    bool has_running_rank;
    struct dlog_buffer
        finished_ids; /* the uint64_t ids of the other ranks' state files that are in no part */
    int64_t lowest_rank;
    char log_path[PATH_MAX]; /* that of the lowest rank */
};

static bool format_state_file_path(char path[PATH_MAX], const struct local_ranks *ranks, uint64_t id)
{
    struct dlog_state_file header = {.id = id, .identity = ranks->own_file.header->identity};
    return dlog_state_file_format_path(path, ranks->state_directory, &header);
}

/* The view's header is null unless the file is a valid state file that is entirely on disk. `is_live` may be
 * null. */
static struct dlog_state_file_view map_state_file(const struct local_ranks *ranks, uint64_t id, bool *is_live)
{
    char path[PATH_MAX];
    struct stat status = {0};
    struct dlog_state_file_view view = {0};
    int fd = format_state_file_path(path, ranks, id) ? dlog_sys_open(path, O_RDONLY | O_NOFOLLOW, 0) : -1;
    if (fd < 0)
        return view;
    /* A file that is still empty is not tested, because the test's shared lock would delay its process. */
    if (dlog_sys_fstat(fd, &status) == 0 && status.st_size)
        view = (struct dlog_state_file_view){
            dlog_map_memory(NULL, status.st_size, PROT_READ, MAP_SHARED, fd, 0), status.st_size};
    if (view.header && is_live)
        *is_live = dlog_state_file_is_live(fd);
    dlog_sys_close(fd);
    if (view.header && (!dlog_state_file_is_valid(view) || view.header->used > view.size)) {
        munmap((void *)view.header, view.size);
        view.header = NULL;
    }
    return view;
}

static void update_lowest_rank(struct local_ranks *ranks, struct dlog_state_file_view view)
{
    if (view.header->identity.rank >= ranks->lowest_rank)
        return;
    ranks->lowest_rank = view.header->identity.rank;
    snprintf(ranks->log_path, PATH_MAX, "%s", dlog_state_file_get_string(view, view.header->log_path));
}

static void scan_directory_entry(const char *name, void *context)
{
    struct local_ranks *ranks = context;
    const struct dlog_state_file *own_header = ranks->own_file.header;
    char *separator;
    bool is_live;
    if (ranks->has_running_rank || strtoull(name, &separator, 16) != own_header->identity.job_token ||
        *separator != '-')
        return;
    uint64_t id = strtoull(separator + 1, NULL, 16);
    struct dlog_state_file_view view =
        id == own_header->id ? (struct dlog_state_file_view){0} : map_state_file(ranks, id, &is_live);
    if (!view.header)
        return;
    if (view.header->is_mpi_rank && !view.header->collected &&
        view.header->identity.world_token == own_header->identity.world_token) {
        if (is_live && view.header->process[PROCESS_ENDING].i == DLOG_VANISHED)
            ranks->has_running_rank = true;
        else if (dlog_buffer_append(&ranks->finished_ids, &id, sizeof id))
            update_lowest_rank(ranks, view);
    }
    munmap((void *)view.header, view.size);
}

static void scan_local_ranks(struct local_ranks *ranks)
{
    ranks->has_running_rank = false;
    ranks->finished_ids.size = 0;
    ranks->lowest_rank = INT64_MAX;
    update_lowest_rank(ranks, ranks->own_file);
    if (*ranks->state_directory)
        dlog_list_directory(ranks->state_directory, scan_directory_entry, ranks);
}

/* Writes `view` to the part at `*offset`, and advances the offset. */
static bool append_member(const struct dlog_atomic_file *part, uint64_t *offset,
                          struct dlog_state_file_view view)
{
    static const char padding[DLOG_CACHE_LINE_SIZE];
    struct dlog_bytes spill = dlog_state_file_get_spill(view);
    struct dlog_state_file header;
    memcpy(&header, view.header, sizeof header);
    header.used = MIN(header.used, view.size);
    header.trace.spill_offset = header.used;
    header.trace.spill_size = spill.size;
    const struct dlog_bytes pieces[] = {
        {(const char *)&header, sizeof header},
        {(const char *)view.header + sizeof header, header.used - sizeof header},
        spill,
        {padding, dlog_get_part_member_size(&header) - header.used - spill.size},
    };
    for (size_t i = 0; i < DLOG_ARRAY_LENGTH(pieces); *offset += pieces[i++].size)
        if (pieces[i].size &&
            !dlog_io_write_at(part->worker, part->fd, pieces[i].data, pieces[i].size, *offset))
            return false;
    return true;
}

static bool append_members(const struct dlog_atomic_file *part, const struct local_ranks *ranks)
{
    const uint64_t *ids = (const void *)ranks->finished_ids.data;
    uint64_t offset = 0;
    bool ok = append_member(part, &offset, ranks->own_file);
    for (size_t i = 0; ok && i < ranks->finished_ids.size / sizeof *ids; i++) {
        struct dlog_state_file_view view = map_state_file(ranks, ids[i], NULL);
        /* A missing file has been collected by its own `darshan run`. */
        ok = view.header ? append_member(part, &offset, view) : errno == ENOENT;
        if (view.header)
            munmap((void *)view.header, view.size);
    }
    return ok;
}

/* The log's directory is shared, and the name of the parts' directory is predictable. */
static bool create_private_directory(struct dlog_io_worker *worker, const char *path)
{
    struct stat status;
    if ((dlog_io_create_directory(worker, path, 0700) != 0 && errno != EEXIST) ||
        dlog_io_stat(worker, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    errno = EPERM;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

static bool publish_part(struct dlog_io_worker *worker, const struct local_ranks *ranks,
                         const char *directory)
{
    char path[PATH_MAX];
    struct dlog_atomic_file part;
    if (!create_private_directory(worker, directory) ||
        !dlog_format_part_path(path, directory, ranks->own_file.header->id) ||
        !dlog_atomic_file_open_in_worker(&part, worker, path, 0600))
        return false;
    DLOG_IO_CALL(worker, SYS_fchmod, part.fd, 0600); /* sets the mode regardless of the umask */
    if (append_members(&part, ranks))
        return dlog_atomic_file_publish(&part, DLOG_IF_EXISTS_FAIL);
    dlog_atomic_file_discard(&part);
    return false;
}

/* Appends a byte for each of the part's ranks to a file, which costs less than listing the parts. Returns
 * whether all ranks are counted. That is only a hint, because appends are not atomic on NFS. */
static bool count_ranks(struct dlog_io_worker *worker, const struct local_ranks *ranks, const char *directory)
{
    static const char zeros[PATH_MAX];
    char path[PATH_MAX + 16];
    struct stat status;
    int64_t world_size = ranks->own_file.header->identity.nprocs;
    size_t rank_count = MIN(1 + ranks->finished_ids.size / sizeof(uint64_t), sizeof zeros);
    snprintf(path, sizeof path, "%s/" DLOG_PARTS_COUNTER_NAME, directory);
    int fd = dlog_check_file_size_limit(2 * world_size)
                 ? dlog_io_open(worker, path, O_CREAT | O_WRONLY | O_APPEND | O_NOFOLLOW, 0600)
                 : -1;
    if (fd < 0)
        return false;
    bool is_complete = dlog_io_write_at(worker, fd, zeros, rank_count, 0) &&
                       dlog_io_stat(worker, fd, "", &status, AT_EMPTY_PATH) == 0 &&
                       status.st_size >= world_size;
    dlog_io_close(worker, fd);
    return is_complete;
}

/* Returns 0 or an errno value. */
static int write_part(const struct local_ranks *ranks, char parts_directory[PATH_MAX], bool *is_last)
{
    char log_directory[PATH_MAX];
    struct dlog_io_worker worker;
    if (ranks->finished_ids.failed)
        return ENOMEM;
    if (!dlog_format_parts_directory(parts_directory, ranks->log_path,
                                     ranks->own_file.header->identity.job_token))
        return ENAMETOOLONG;
    dlog_get_parent_directory(log_directory, ranks->log_path);
    dlog_io_worker_start(&worker, log_directory);
    dlog_create_dated_directories(&worker, ranks->log_path);
    int error = publish_part(&worker, ranks, parts_directory) ? 0 : errno;
    *is_last = !error && !drt_job.is_supervised && count_ranks(&worker, ranks, parts_directory);
    dlog_io_worker_stop(&worker);
    return error;
}

static void remove_finished_state_files(const struct local_ranks *ranks)
{
    char path[PATH_MAX];
    const uint64_t *ids = (const void *)ranks->finished_ids.data;
    for (size_t i = 0; i < ranks->finished_ids.size / sizeof *ids; i++)
        if (format_state_file_path(path, ranks, ids[i]))
            dlog_remove_collected_state_file(path);
}

/* Serializes ranks that finish at the same time. Without the lock, their parts would merely overlap, so it is
 * not waited for beyond the time that its holder can be blocked. Returns the descriptor, or -1. */
static int lock_node(const char *path, bool *has_waited)
{
    enum { POLL_INTERVAL_NS = 1000000, MAX_POLL_COUNT = DLOG_IO_TIMEOUT_SECONDS * 1000 };
    int fd = dlog_sys_open(path, O_CREAT | O_RDWR | O_NOFOLLOW, 0600);
    for (int i = 0; fd >= 0 && i < MAX_POLL_COUNT && dlog_syscall(SYS_flock, fd, LOCK_EX | LOCK_NB) != 0 &&
                    errno == EWOULDBLOCK;
         i++) {
        *has_waited = true;
        dlog_syscall(SYS_nanosleep, &(struct timespec){0, POLL_INTERVAL_NS}, NULL);
    }
    return fd;
}

static enum drt_part_result write_part_if_needed(struct drt_process *process, struct local_ranks *ranks,
                                                 char parts_directory[PATH_MAX])
{
    char lock_path[PATH_MAX + 32];
    struct dlog_state_file *state_file = process->state_file;
    bool has_waited = false, is_written = false, is_last = false;
    snprintf(lock_path, sizeof lock_path, "%s/%016" PRIx64 ".lock", ranks->state_directory,
             state_file->identity.world_token);
    int lock_fd = *ranks->state_directory ? lock_node(lock_path, &has_waited) : -1;
    if (!state_file->collected) {
        scan_local_ranks(ranks);
        int error = write_part(ranks, parts_directory, &is_last);
        is_written = !error;
        if (is_written) {
            state_file->collected = true;
            remove_finished_state_files(ranks);
        } else {
            drt_save_state_file(process);
        }
        if (error && !ranks->lowest_rank && !has_waited)
            drt_warn_of_unwritten_log(state_file->identity.rank, ranks->log_path, error);
    }
    if (lock_fd >= 0) {
        dlog_sys_unlink(lock_path);
        dlog_sys_close(lock_fd);
    }
    return is_last ? DRT_LAST_PART_WRITTEN : is_written ? DRT_PART_WRITTEN : DRT_NO_PART_WRITTEN;
}

enum drt_part_result drt_write_node_part(struct drt_process *process, char parts_directory[PATH_MAX])
{
    static struct local_ranks ranks;
    ranks = (struct local_ranks){drt_get_state_file_view(process)};
    /* Other ranks cannot read a state file that is in memory, so its rank writes a part of its own. */
    if (drt_is_state_file_on_disk(process))
        dlog_get_parent_directory(ranks.state_directory, process->storage->path);
    /* Of two ranks that finalize their state files at the same time, at least one must see the other's. */
    atomic_thread_fence(memory_order_seq_cst);
    scan_local_ranks(&ranks);
    enum drt_part_result result =
        ranks.has_running_rank ? DRT_NO_PART_WRITTEN : write_part_if_needed(process, &ranks, parts_directory);
    dlog_buffer_free(&ranks.finished_ids);
    return result;
}
