#include "darshan-log/state-file/space.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/state-file/capacity.h"
#include "darshan-log/state-file/compact.h"
#include "darshan-log/state-file/copy.h"
#include "darshan-log/state-file/directory.h"

#include <errno.h>

#define FULL_MARKER_NAME "full"

/* MAX_FILE_COUNT is the number of a job's files from which they are compacted on any file system. */
enum {
    MAX_FILE_COUNT = 4096,
    AUDITS_PER_LIMIT = 16,
    MAX_AUDIT_INTERVAL = 4 << 20,
    MAX_SUMMARY_SIZE = 32 << 20
};

struct usage {
    uint64_t bytes, file_count;
};

struct audit {
    const struct dlog_space_user *user;
    int directory_fd;
    struct dlog_capacity capacity;
    struct usage total, job_total, limit;
};

/* Returns the larger of the two fractions of `limit` that `usage` takes. */
static double compute_load(struct usage usage, struct usage limit)
{
    return MAX((double)usage.bytes / (double)limit.bytes,
               (double)usage.file_count / (double)limit.file_count);
}

static void update_limit(struct audit *audit, uint64_t memory_limit)
{
    uint64_t divisor = audit->user->is_tracing ? 4 : 16;
    audit->limit =
        (struct usage){MIN(audit->capacity.free_bytes + audit->total.bytes, memory_limit) / divisor + 1,
                       (audit->capacity.free_inodes + audit->total.file_count) / divisor + 1};
}

static void add_file_usage(const char *name, void *context)
{
    struct audit *audit = context;
    const struct dlog_space_user *user = audit->user;
    struct stat status;
    bool is_own_job = dlog_is_state_file_name(name, user->header->identity.job_token);
    if ((!is_own_job && user->is_shared_directory) ||
        dlog_io_stat(user->worker, audit->directory_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    audit->total.bytes += dlog_get_allocated_size(&status);
    audit->total.file_count++;
    audit->job_total.bytes += is_own_job ? dlog_get_allocated_size(&status) : 0;
    audit->job_total.file_count += is_own_job;
}

static void measure_usage(struct audit *audit)
{
    const struct dlog_space_user *user = audit->user;
    audit->total = audit->job_total = (struct usage){0};
    dlog_io_list_directory(user->worker, user->directory, add_file_usage, audit);
    audit->capacity = dlog_query_capacity(user->worker, audit->directory_fd);
    update_limit(audit, audit->capacity.is_in_memory ? dlog_read_memory_limit() : DLOG_UNLIMITED);
}

static bool exceeds_limit(const struct audit *audit, struct usage request)
{
    struct usage total = {audit->total.bytes + request.bytes, audit->total.file_count + request.file_count};
    return compute_load(total, audit->limit) > 1;
}

static bool compact_job(const struct audit *audit, bool is_full, struct dlog_state_file_view own_state)
{
    enum { MIN_FILE_COUNT_IF_FULL = 8 };
    const struct dlog_space_user *user = audit->user;
    uint64_t min_file_count = is_full ? MIN_FILE_COUNT_IF_FULL : MAX_FILE_COUNT / 2;
    return dlog_compact_state_files(
        &(struct dlog_compaction){.worker = user->worker,
                                  .directory = user->directory,
                                  .own_header = user->header,
                                  .min_bytes = audit->limit.bytes / 4,
                                  .min_file_count = MIN(min_file_count, audit->limit.file_count / 4),
                                  .max_summary_size = MIN(audit->limit.bytes / 8, (uint64_t)MAX_SUMMARY_SIZE),
                                  .may_drop_traces = is_full,
                                  .own_state = own_state});
}

static bool is_sampled(struct audit *audit, struct usage request)
{
    audit->capacity = dlog_query_capacity(audit->user->worker, audit->directory_fd);
    update_limit(audit, DLOG_UNLIMITED);
    struct usage interval = {MIN(audit->limit.bytes / AUDITS_PER_LIMIT + 1, (uint64_t)MAX_AUDIT_INTERVAL),
                             MIN(audit->limit.file_count, (uint64_t)2 * MAX_FILE_COUNT) / AUDITS_PER_LIMIT +
                                 1};
    return (double)dlog_generate_random_id() * 0x1p-64 <= compute_load(request, interval);
}

static bool audit_request(struct audit *audit, struct usage request)
{
    measure_usage(audit);
    bool is_full = exceeds_limit(audit, request);
    bool has_many_files =
        compute_load(audit->job_total, audit->limit) > 0.5 || audit->job_total.file_count > MAX_FILE_COUNT;
    if ((is_full || has_many_files) && compact_job(audit, is_full, (struct dlog_state_file_view){0}))
        measure_usage(audit);
    return !exceeds_limit(audit, request);
}

bool dlog_request_space(const struct dlog_space_user *user, uint64_t size, bool is_new_file)
{
    struct dlog_io_worker *worker = user->worker;
    struct usage request = {size, is_new_file};
    struct audit audit = {user, dlog_io_open(worker, user->directory, O_RDONLY | O_DIRECTORY, 0)};
    int fd = audit.directory_fd;
    if (fd < 0) /* A log directory can be writable without being readable. */
        return errno == EACCES;
    bool has_marker =
        !user->is_shared_directory && DLOG_IO_CALL(worker, SYS_faccessat, fd, FULL_MARKER_NAME, F_OK) == 0;
    bool is_granted = !(has_marker || is_sampled(&audit, request)) || audit_request(&audit, request);
    if (has_marker && is_granted && compute_load(audit.total, audit.limit) < 0.75) {
        DLOG_IO_CALL(worker, SYS_unlinkat, fd, FULL_MARKER_NAME, 0);
    } else if (!has_marker && !is_granted && !user->is_shared_directory) {
        int marker_fd =
            (int)DLOG_IO_CALL(worker, SYS_openat, fd, FULL_MARKER_NAME, O_CREAT | O_CLOEXEC, 0600);
        if (marker_fd >= 0)
            dlog_io_close(worker, marker_fd);
    }
    dlog_io_close(worker, fd);
    errno = ENOSPC;
    return is_granted;
}

bool dlog_save_as_copy(const struct dlog_space_user *user, struct dlog_state_file_view view)
{
    uint64_t size = MIN(view.header->used, view.size) + dlog_state_file_get_spill(view).size;
    return dlog_request_space(user, size, true) &&
           dlog_state_file_copy_in_worker(user->worker, view, user->directory, NULL);
}

bool dlog_save_as_summary(const struct dlog_space_user *user, struct dlog_state_file_view view)
{
    struct audit audit = {user, dlog_io_open(user->worker, user->directory, O_RDONLY | O_DIRECTORY, 0)};
    if (audit.directory_fd < 0)
        return false;
    measure_usage(&audit);
    dlog_io_close(user->worker, audit.directory_fd);
    /* The summaries of different jobs cannot be merged, so their number must be limited too. */
    enum { SMALL_FILE_SIZE = 8 << 10 };
    struct usage min_usage = {audit.total.file_count * SMALL_FILE_SIZE, audit.total.file_count};
    errno = ENOSPC;
    return (audit.job_total.file_count || compute_load(min_usage, audit.limit) <= 2) &&
           compact_job(&audit, true, view);
}

bool dlog_has_free_space(int fd, uint64_t size)
{
    struct dlog_capacity capacity = dlog_query_capacity(NULL, fd);
    return capacity.free_bytes >= size + MIN(capacity.total_bytes / 2, (uint64_t)1 << 30);
}
