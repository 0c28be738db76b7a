#include "darshan-util/replay/posix-steps.h"

#include "darshan-util/replay/input-files.h"
#include "darshan-util/replay/posix-handles.h"
#include "darshan-util/replay/step-errors.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* The functions for metadata calls return 0, or -1 with errno set, or this value with `replay->error` set. */
enum { HANDLE_ERROR = -2 };

/* This function and the next return the number of bytes transferred, or -1 with errno set. */
static int64_t transfer_with_stream(struct replay_handle *handle, bool is_write, char *buffer,
                                    const struct replay_step *step)
{
    bool is_append = is_write && handle->flags & DLOG_APPEND;
    if (handle->position != step->offset && !is_append && fseeko(handle->stream, step->offset, SEEK_SET))
        return -1;
    clearerr(handle->stream);
    size_t size = is_write ? fwrite(buffer, 1, step->size, handle->stream)
                           : fread(buffer, 1, step->size, handle->stream);
    handle->position = step->offset + size;
    return ferror(handle->stream) ? -1 : (int64_t)size;
}

static int64_t transfer_with_descriptor(struct replay_handle *handle, bool is_write, char *buffer,
                                        const struct replay_step *step)
{
    bool is_positioned = step->flags & DLOG_POSITIONED || handle->position != step->offset;
    int64_t total_size = 0, size;
    do {
        size_t remaining_size = step->size - total_size;
        char *data = buffer + total_size;
        if (is_positioned)
            size = is_write ? pwrite(handle->fd, data, remaining_size, step->offset + total_size)
                            : pread(handle->fd, data, remaining_size, step->offset + total_size);
        else
            size =
                is_write ? write(handle->fd, data, remaining_size) : read(handle->fd, data, remaining_size);
        if (size < 0)
            return -1;
        handle->position += is_positioned ? 0 : size;
    } while ((total_size += size) < step->size && size);
    return total_size;
}

static bool execute_transfer(struct replay *replay, const struct replay_step *step, struct replay_file *file)
{
    bool is_write = step->operation == DLOG_OP_WRITE;
    char *buffer = replay->buffers[is_write];
    struct replay_handle *handle =
        replay_select_posix_handle(replay, step, is_write ? DLOG_FOR_WRITING : DLOG_FOR_READING);
    if (!handle)
        return false;
    int64_t end = step->offset + step->size;
    if (file->has_stale_handles)
        file->min_size = 0;
    if (!is_write && end > file->min_size)
        replay_ensure_data(replay, file, handle->fd, (struct replay_range){step->offset, end});
    int64_t size =
        (handle->stream ? transfer_with_stream : transfer_with_descriptor)(handle, is_write, buffer, step);
    /* A trace has the transferred size, which can be unaligned even if the job requested an aligned size.
     * Such a transfer is retried without O_DIRECT. */
    if (size < 0 && errno == EINVAL && handle->flags & DLOG_DIRECT) {
        fcntl(handle->fd, F_SETFL, 0);
        size = transfer_with_descriptor(handle, is_write, buffer, step);
        if (size >= 0)
            fcntl(handle->fd, F_SETFL, O_DIRECT);
    }
    if (size < 0)
        return replay_set_step_error(replay, step, strerror(errno));
    if (size < step->size)
        replay_report_mismatch(replay, step, "short transfer at the end of the file");
    else if (size && end > file->min_size)
        file->min_size = end;
    return true;
}

static bool execute_transfer_batch(struct replay *replay, const struct replay_step *batch,
                                   struct replay_file *file)
{
    struct replay_step step = *batch;
    for (int i = 0; i <= batch->repeat_count; i++, step.offset += batch->stride)
        if (!execute_transfer(replay, &step, file))
            return false;
    return true;
}

static int seek_handle(struct replay_handle *handle, int64_t offset)
{
    offset = offset < 0 ? 0 : offset;
    if (handle->stream ? fseeko(handle->stream, offset, SEEK_SET) : lseek(handle->fd, offset, SEEK_SET) < 0)
        return -1;
    handle->position = handle->position < 0 ? -1 : offset;
    return 0;
}

/* Records that the path of `file_index` is being unlinked or renamed by the rank of `step`. Returns whether
 * there are handles that still refer to an earlier inode of that path. */
static bool invalidate_path(struct replay *replay, struct replay_step step, uint32_t file_index)
{
    struct replay_file *file = replay_get_file(&replay->plan, file_index);
    step.file = file_index;
    for (step.layer = 0; step.layer < DLOG_AT_MPIIO; step.layer++)
        file->has_stale_handles |= replay_find_newest_handle(replay, &step) != NULL;
    file->min_size = 0;
    return file->has_stale_handles;
}

static int rename_file(struct replay *replay, const struct replay_step *step, struct replay_file *file)
{
    struct replay_file *target =
        step->target_file == REPLAY_NO_FILE ? NULL : replay_get_file(&replay->plan, step->target_file);
    int result = rename(file->path, target ? target->path : "%renamed");
    if (target && result && errno == ENOENT) {
        replay_create_parent_directories(target);
        errno = ENOENT;
    }
    bool is_source_open = invalidate_path(replay, *step, step->file);
    if (target)
        target->has_stale_handles = invalidate_path(replay, *step, step->target_file) || is_source_open;
    return result;
}

static int open_and_close_directory(const char *path)
{
    DIR *directory = opendir(path);
    return directory ? closedir(directory) : -1;
}

/* A trace does not record accesses to mapped pages, so the mapping is removed immediately. */
static int map_and_unmap_file(int fd, const struct replay_step *step)
{
    void *mapping = mmap(NULL, step->size, PROT_READ, MAP_SHARED, fd, step->offset);
    return mapping == MAP_FAILED ? -1 : munmap(mapping, step->size);
}

static int call_with_descriptor(struct replay *replay, const struct replay_step *step)
{
    bool needs_write_access = step->operation == DLOG_OP_TRUNCATE || step->operation == DLOG_OP_ALLOCATE;
    struct replay_handle *handle =
        replay_select_posix_handle(replay, step, needs_write_access ? DLOG_FOR_WRITING : 0);
    struct stat status;
    char directory_entry[NAME_MAX + 32];
    if (!handle)
        return HANDLE_ERROR;
    switch (step->operation) {
    case DLOG_OP_SEEK:
        return seek_handle(handle, step->offset);
    case DLOG_OP_SYNC:
        return handle->stream                 ? fflush(handle->stream)
               : step->flags & DLOG_DATA_ONLY ? fdatasync(handle->fd)
                                              : fsync(handle->fd);
    case DLOG_OP_STAT:
        return fstat(handle->fd, &status);
    case DLOG_OP_TRUNCATE:
        return ftruncate(handle->fd, step->offset);
    case DLOG_OP_ALLOCATE:
        return step->size && (errno = posix_fallocate(handle->fd, step->offset, step->size)) ? -1 : 0;
    case DLOG_OP_MAP:
        return map_and_unmap_file(handle->fd, step);
    case DLOG_OP_READDIR:
        return syscall(SYS_getdents64, handle->fd, directory_entry, sizeof directory_entry) < 0 ? -1 : 0;
    default:
        return futimens(handle->fd, NULL);
    }
}

static int make_metadata_call(struct replay *replay, const struct replay_step *step, struct replay_file *file)
{
    struct stat status;
    bool is_by_path = !(step->flags & DLOG_BY_DESCRIPTOR);
    if (step->file == REPLAY_ROOT_FILE && step->operation != DLOG_OP_STAT &&
        step->operation != DLOG_OP_ACCESS)
        return 0;
    switch (step->operation) {
    case DLOG_OP_MKDIR:
        return file->is_directory && mkdir(file->path, 0777) && errno != EEXIST ? -1 : 0;
    case DLOG_OP_RMDIR:
        return file->is_directory ? rmdir(file->path) : 0;
    case DLOG_OP_OPENDIR:
        return file->is_directory ? open_and_close_directory(file->path) : 0;
    case DLOG_OP_READDIR:
        return file->is_directory ? call_with_descriptor(replay, step) : 0;
    case DLOG_OP_UNLINK:
        invalidate_path(replay, *step, step->file);
        return file->is_directory ? remove(file->path) : unlink(file->path);
    case DLOG_OP_RENAME:
        return rename_file(replay, step, file);
    case DLOG_OP_ACCESS:
        return access(file->path, F_OK);
    case DLOG_OP_STAT:
        return is_by_path ? stat(file->path, &status) : call_with_descriptor(replay, step);
    case DLOG_OP_ATTRIBUTE:
        return is_by_path ? utimensat(AT_FDCWD, file->path, NULL, 0) : call_with_descriptor(replay, step);
    case DLOG_OP_TRUNCATE:
        file->min_size = 0;
        return is_by_path ? truncate(file->path, step->offset) : call_with_descriptor(replay, step);
    case DLOG_OP_SEEK:
    case DLOG_OP_SYNC:
    case DLOG_OP_MAP:
    case DLOG_OP_ALLOCATE:
        return call_with_descriptor(replay, step);
    default:
        return 0;
    }
}

/* After ENOENT, creates the missing file or parent directories and retries once. Only ENOSPC, EDQUOT and EIO
 * end the replay. */
static bool execute_metadata_step(struct replay *replay, const struct replay_step *step,
                                  struct replay_file *file)
{
    int result = make_metadata_call(replay, step, file);
    if (result == -1 && errno == ENOENT) {
        (step->operation == DLOG_OP_MKDIR ? replay_create_parent_directories : replay_create_file)(file);
        result = make_metadata_call(replay, step, file);
    }
    if (result != -1)
        return result != HANDLE_ERROR;
    if (errno == ENOSPC || errno == EDQUOT || errno == EIO)
        return replay_set_step_error(replay, step, strerror(errno));
    replay_report_mismatch(replay, step, strerror(errno));
    return true;
}

/* Looks up "%missing" in `directory`. No escaped name from the log can equal that name. */
static bool execute_failed_lookup(struct replay *replay, const struct replay_step *step,
                                  const struct replay_file *directory)
{
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s/%%missing", directory->path);
    if (step->operation == DLOG_OP_STAT) {
        stat(path, &status);
        return true;
    }
    int result = step->operation == DLOG_OP_ACCESS ? access(path, F_OK) : open(path, O_RDONLY);
    if (result < 0)
        return true;
    if (step->operation != DLOG_OP_ACCESS)
        close(result);
    return dlog_set_error(replay->error, "%s exists, expected ENOENT; another program created it", path);
}

bool replay_execute_posix_step(struct replay *replay, const struct replay_step *step)
{
    struct replay_file *file = replay_get_file(&replay->plan, step->file);
    if (step->operation <= DLOG_OP_WRITE)
        return execute_transfer_batch(replay, step, file);
    if (step->is_failed_lookup)
        return execute_failed_lookup(replay, step, file);
    switch (step->operation) {
    case DLOG_OP_OPEN:
        /* An open by descriptor is fdopen, which does not truncate. */
        return replay_open_posix_file(replay, step,
                                      step->flags & DLOG_BY_DESCRIPTOR ? step->flags & ~DLOG_TRUNCATE
                                                                       : step->flags) != NULL;
    case DLOG_OP_CLOSE:
        return replay_close_posix_file(replay, step);
    case DLOG_OP_DUP:
        return replay_duplicate_posix_handle(replay, step);
    default:
        return execute_metadata_step(replay, step, file);
    }
}
