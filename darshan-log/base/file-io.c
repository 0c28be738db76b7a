#include "darshan-log/base/file-io.h"
#include "darshan-log/base/macros.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

int dlog_io_open(struct dlog_io_worker *worker, const char *path, int flags, mode_t mode)
{
    return (int)DLOG_IO_CALL(worker, SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, mode);
}

int dlog_io_close(struct dlog_io_worker *worker, int fd)
{
    return (int)DLOG_IO_CALL(worker, SYS_close, fd);
}

int dlog_io_stat(struct dlog_io_worker *worker, int directory_fd, const char *path, struct stat *status,
                 int flags)
{
    struct dlog_io_request request = {
        SYS_newfstatat, {directory_fd, (long)path, (long)status, flags}, sizeof *status, 2};
    return (int)dlog_io_execute(worker, &request);
}

int dlog_io_fstatfs(struct dlog_io_worker *worker, int fd, struct statfs *status)
{
    struct dlog_io_request request = {SYS_fstatfs, {fd, (long)status}, sizeof *status, 1};
    return (int)dlog_io_execute(worker, &request);
}

int dlog_io_unlink(struct dlog_io_worker *worker, const char *path)
{
    return (int)DLOG_IO_CALL(worker, SYS_unlinkat, AT_FDCWD, path, 0);
}

bool dlog_io_read_at(struct dlog_io_worker *worker, int fd, void *data, size_t size, uint64_t offset)
{
    for (size_t total_read = 0; total_read < size;) {
        size_t chunk_size = MIN(size - total_read, (size_t)DLOG_IO_MAX_OUTPUT_SIZE);
        struct dlog_io_request request = {
            SYS_pread64,
            {fd, (long)((char *)data + total_read), (long)chunk_size, (long)(offset + total_read)},
            chunk_size,
            1};
        long bytes_read = dlog_io_execute(worker, &request);
        if (bytes_read == 0)
            errno = ENODATA;
        if (bytes_read > 0)
            total_read += bytes_read;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool dlog_io_write_at(struct dlog_io_worker *worker, int fd, const void *data, size_t size, uint64_t offset)
{
    /* On a slow file system, each call must still complete within the timeout. */
    const size_t max_chunk_size = worker ? 1 << 18 : SIZE_MAX;
    if (!dlog_check_file_size_limit(offset + size))
        return false;
    for (size_t total_written = 0; total_written < size;) {
        long written = DLOG_IO_CALL(worker, SYS_pwrite64, fd, (const char *)data + total_written,
                                    MIN(size - total_written, max_chunk_size), offset + total_written);
        if (written == 0)
            errno = EIO;
        if (written <= 0 && errno != EINTR)
            return false;
        total_written += MAX(written, 0);
        if (worker)
            worker->written_size += MAX(written, 0);
    }
    return true;
}

int dlog_io_create_directory(struct dlog_io_worker *worker, const char *path, mode_t mode)
{
    struct stat status;
    if (DLOG_IO_CALL(worker, SYS_mkdirat, AT_FDCWD, path, mode) != 0)
        return -1;
    if (dlog_io_stat(worker, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && ~status.st_mode & S_IRWXU)
        DLOG_IO_CALL(worker, SYS_fchmodat, AT_FDCWD, path, (status.st_mode & ALLPERMS) | S_IRWXU);
    return 0;
}

bool dlog_io_list_directory(struct dlog_io_worker *worker, const char *path,
                            void (*visit)(const char *name, void *context), void *context)
{
    int fd = dlog_io_open(worker, path, O_RDONLY | O_DIRECTORY, 0);
    if (fd < 0)
        return false;
    _Alignas(struct dirent64) char entries[2048];
    struct dlog_io_request request = {SYS_getdents64, {fd, (long)entries, sizeof entries}, sizeof entries, 1};
    long size;
    while ((size = dlog_io_execute(worker, &request)) > 0) {
        for (long offset = 0; offset < size;) {
            const struct dirent64 *entry = (const void *)(entries + offset);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                visit(entry->d_name, context);
            offset += entry->d_reclen;
        }
    }
    dlog_io_close(worker, fd);
    return size == 0;
}
