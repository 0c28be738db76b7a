#include "darshan-log/state-file/compact.h"
#include "darshan-log/base/atomic-file.h"
#include "darshan-log/base/file-io.h"
#include "darshan-log/base/hash.h"
#include "darshan-log/base/macros.h"
#include "darshan-log/state-file/directory.h"
#include "darshan-log/state-file/lock.h"
#include "darshan-log/state-file/loss-marker.h"
#include "darshan-log/state-file/summary.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

#define PENDING_SUFFIX ".merging"

enum { MAX_SMALL_FILE_SIZE = 1 << 18 };

struct directory {
    struct dlog_io_worker *worker;
    const char *path;
    int fd;
};

/* Opens one of the user's own state files, and reads its header. Returns the descriptor, or -1. */
static int open_state_file(const struct directory *directory, const char *name,
                           struct dlog_state_file *header, struct stat *status)
{
    struct dlog_io_worker *worker = directory->worker;
    int fd = (int)DLOG_IO_CALL(worker, SYS_openat, directory->fd, name,
                               O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;
    if (dlog_io_stat(worker, fd, "", status, AT_EMPTY_PATH) == 0 && dlog_is_private_file(status) &&
        dlog_io_read_at(worker, fd, header, sizeof *header, 0) &&
        dlog_state_file_is_valid((struct dlog_state_file_view){header, status->st_size}))
        return fd;
    dlog_io_close(worker, fd);
    return -1;
}

/* Unlinks the files that the pending summary `name` includes, and gives it the name of a state file. */
static void commit_summary(const char *name, void *context)
{
    const struct directory *directory = context;
    struct dlog_io_worker *worker = directory->worker;
    struct dlog_state_file header;
    struct stat status;
    dlog_state_file_name target;
    const char *suffix = strrchr(name, '.');
    int fd =
        suffix && !strcmp(suffix, PENDING_SUFFIX) ? open_state_file(directory, name, &header, &status) : -1;
    if (fd < 0)
        return;
    bool ok = true;
    for (int64_t offset = header.used; ok && offset < status.st_size;) {
        uint64_t ids[256];
        size_t size = MIN((size_t)(status.st_size - offset), sizeof ids);
        ok = dlog_io_read_at(worker, fd, ids, size, offset);
        for (size_t i = 0; ok && i < size / sizeof *ids; i++) {
            dlog_format_state_file_name(target, header.identity.job_token, ids[i]);
            ok = DLOG_IO_CALL(worker, SYS_unlinkat, directory->fd, target, 0) == 0 || errno == ENOENT;
        }
        offset += (int64_t)size;
    }
    dlog_io_close(worker, fd);
    dlog_format_state_file_name(target, header.identity.job_token, header.id);
    if (ok)
        DLOG_IO_CALL(worker, SYS_renameat2, directory->fd, name, directory->fd, target, 0);
}

static void prepare_for_collection(const char *name, void *context)
{
    const struct directory *directory = context;
    commit_summary(name, context);
    dlog_apply_loss_marker(directory->path, name);
}

int dlog_lock_state_directory(const char *path)
{
    enum { RETRIES_PER_SECOND = 100 };
    struct directory directory = {NULL, path, dlog_sys_open(path, O_RDONLY | O_DIRECTORY, 0)};
    if (directory.fd < 0)
        return -1;
    for (int retry = 0; retry < DLOG_IO_TIMEOUT_SECONDS * RETRIES_PER_SECOND &&
                        dlog_syscall(SYS_flock, directory.fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         retry++)
        dlog_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = DLOG_NS_PER_SECOND / RETRIES_PER_SECOND},
                     NULL);
    dlog_list_directory(path, prepare_for_collection, &directory);
    return directory.fd;
}

struct input {
    uint64_t id, size;
    uint64_t group; /* Only files of the same group can be merged. 0 if the file is not to be merged. */
};

struct selection {
    const struct dlog_compaction *compaction;
    struct directory directory;
    struct dlog_buffer inputs; /* array of struct input */
    uint64_t total_size, small_file_count;
};

static uint64_t compute_group(const struct dlog_state_file *header)
{
    const struct dlog_job_identity *identity = &header->identity;
    uint64_t key[] = {identity->world_token, identity->rank, identity->nprocs};
    return dlog_hash_bytes(key, sizeof key) | 1;
}

/* The supervisor's file and those of MPI ranks describe the job itself. */
static bool can_merge(const struct dlog_compaction *compaction, const struct dlog_state_file *header)
{
    bool keeps_trace = header->trace.regions && (!compaction->may_drop_traces || header->trace.spill_size);
    return !header->is_supervisor && !header->is_mpi_rank && !keeps_trace &&
           !strcmp(header->host, compaction->own_header->host);
}

static void select_file(const char *name, void *context)
{
    enum { MAX_INPUT_SIZE = 256 << 20 }; /* limits the delay of the calling process */
    struct selection *selection = context;
    const struct dlog_state_file *own_header = selection->compaction->own_header;
    struct dlog_io_worker *worker = selection->directory.worker;
    struct dlog_state_file header;
    struct stat status;
    if (selection->total_size >= MAX_INPUT_SIZE ||
        !dlog_is_state_file_name(name, own_header->identity.job_token))
        return;
    int fd = open_state_file(&selection->directory, name, &header, &status);
    if (fd < 0)
        return;
    if (can_merge(selection->compaction, &header) && header.id != own_header->id &&
        !dlog_state_file_is_live_in_worker(worker, fd)) {
        struct input input = {header.id, dlog_get_allocated_size(&status), compute_group(&header)};
        dlog_buffer_append(&selection->inputs, &input, sizeof input);
        selection->total_size += input.size;
        selection->small_file_count += input.size <= MAX_SMALL_FILE_SIZE;
    }
    dlog_io_close(worker, fd);
    if (selection->total_size >= MAX_INPUT_SIZE)
        selection->total_size = MAX(selection->total_size, selection->compaction->min_bytes);
}

/* Reads the blocks of a state file into `contents`. Returns a view with a null header on failure. */
static struct dlog_state_file_view read_input(const struct selection *selection, uint64_t id,
                                              struct dlog_buffer *contents)
{
    struct dlog_state_file_view view = {0};
    struct dlog_state_file header;
    struct stat status;
    dlog_state_file_name name;
    dlog_format_state_file_name(name, selection->compaction->own_header->identity.job_token, id);
    int fd = open_state_file(&selection->directory, name, &header, &status);
    if (fd < 0)
        return view;
    contents->size = 0;
    if (dlog_buffer_extend(contents, MIN(status.st_size, header.used)) &&
        dlog_io_read_at(selection->directory.worker, fd, contents->data, contents->size, 0))
        view = (struct dlog_state_file_view){(const void *)contents->data, contents->size};
    dlog_io_close(selection->directory.worker, fd);
    return view.header && dlog_state_file_is_valid(view) ? view : (struct dlog_state_file_view){0};
}

static bool publish_summary(struct directory *directory, const struct dlog_buffer *file)
{
    struct dlog_atomic_file output;
    char path[PATH_MAX + sizeof PENDING_SUFFIX];
    if (!dlog_state_file_format_path(path, directory->path, (const void *)file->data))
        return false;
    memcpy(strrchr(path, '.'), PENDING_SUFFIX, sizeof PENDING_SUFFIX);
    if (!dlog_atomic_file_open_in_worker(&output, directory->worker, path, 0600))
        return false;
    DLOG_IO_CALL(directory->worker, SYS_fchmod, output.fd, 0600); /* overrides the umask */
    if (!dlog_io_write_at(directory->worker, output.fd, file->data, file->size, 0)) {
        dlog_atomic_file_discard(&output);
        return false;
    }
    if (!dlog_atomic_file_publish(&output, DLOG_IF_EXISTS_FAIL))
        return false;
    commit_summary(strrchr(path, '/') + 1, directory);
    return true;
}

/* Merges the inputs of `group`, and `own_state` unless its header is null. Returns whether a summary was
 * published. */
static bool merge_group(struct selection *selection, uint64_t group, struct dlog_state_file_view own_state)
{
    struct input *inputs = (struct input *)selection->inputs.data;
    size_t input_count = selection->inputs.size / sizeof *inputs;
    struct dlog_buffer contents = {0}, ids = {0};
    uint64_t group_size = own_state.header ? own_state.header->used : 0;
    uint64_t total_size = selection->total_size + group_size;
    for (size_t i = 0; i < input_count; i++) {
        if (inputs[i].group != group)
            continue;
        group_size += inputs[i].size;
        dlog_buffer_append(&ids, &inputs[i].id, sizeof inputs[i].id);
        inputs[i].group = 0;
    }
    struct dlog_state_summary summary = {(size_t)((double)selection->compaction->max_summary_size *
                                                  (double)group_size / (double)(total_size + 1))};
    uint64_t *id_array = (uint64_t *)ids.data;
    size_t id_count = ids.size / sizeof *id_array, merged_count = 0;
    for (size_t i = 0; i < id_count && (id_count > 1 || own_state.header); i++) {
        struct dlog_state_file_view view = read_input(selection, id_array[i], &contents);
        if (view.header) {
            dlog_state_summary_add(&summary, view);
            id_array[merged_count++] = id_array[i];
        }
    }
    ids.size = merged_count * sizeof *id_array;
    if (own_state.header) {
        dlog_state_summary_add(&summary, own_state);
        dlog_buffer_append(&ids, &own_state.header->id, sizeof own_state.header->id);
    }
    bool is_published = !ids.failed && dlog_state_summary_finish(&summary) &&
                        dlog_buffer_append(&summary.file, ids.data, ids.size) &&
                        publish_summary(&selection->directory, &summary.file);
    dlog_state_summary_free(&summary);
    dlog_buffer_free(&contents);
    dlog_buffer_free(&ids);
    return is_published;
}

static void select_inputs(struct selection *selection)
{
    const struct dlog_compaction *compaction = selection->compaction;
    dlog_io_list_directory(compaction->worker, compaction->directory, commit_summary, &selection->directory);
    dlog_io_list_directory(compaction->worker, compaction->directory, select_file, selection);
    if (selection->total_size >= compaction->min_bytes)
        return;
    struct input *inputs = (struct input *)selection->inputs.data;
    for (size_t i = 0; i < selection->inputs.size / sizeof *inputs; i++) {
        if (inputs[i].size > MAX_SMALL_FILE_SIZE ||
            selection->small_file_count < compaction->min_file_count) {
            inputs[i].group = 0;
            selection->total_size -= inputs[i].size;
        }
    }
}

bool dlog_compact_state_files(const struct dlog_compaction *compaction)
{
    struct dlog_io_worker *worker = compaction->worker;
    struct dlog_state_file_view own_state = compaction->own_state;
    int fd = dlog_io_open(worker, compaction->directory, O_RDONLY | O_DIRECTORY, 0);
    if (fd < 0)
        return false;
    struct selection selection = {compaction, {worker, compaction->directory, fd}};
    if (DLOG_IO_CALL(worker, SYS_flock, fd, LOCK_EX | LOCK_NB) == 0)
        select_inputs(&selection);
    bool is_merged = own_state.header && merge_group(&selection, compute_group(own_state.header), own_state);
    const struct input *inputs = (const struct input *)selection.inputs.data;
    for (size_t i = 0; i < selection.inputs.size / sizeof *inputs; i++)
        if (inputs[i].group && merge_group(&selection, inputs[i].group, (struct dlog_state_file_view){0}))
            is_merged |= !own_state.header;
    dlog_buffer_free(&selection.inputs);
    /* A child that another thread has forked meanwhile would keep the lock. */
    DLOG_IO_CALL(worker, SYS_flock, fd, LOCK_UN);
    dlog_io_close(worker, fd);
    return is_merged;
}
