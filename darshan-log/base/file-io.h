/* File operations that `worker` executes, with its timeout. A null `worker` is the calling thread. A
 * descriptor is valid only for the worker that opened it. Failures set errno. */
#ifndef DARSHAN_LOG_BASE_FILE_IO_H
#define DARSHAN_LOG_BASE_FILE_IO_H

#include "darshan-log/base/buffer.h"
#include "darshan-log/base/io-worker.h"
#include "darshan-log/base/sys.h"

#include <sys/statfs.h>

int dlog_io_open(struct dlog_io_worker *worker, const char *path, int flags, mode_t mode);
/* Preserves errno if it succeeds. */
int dlog_io_close(struct dlog_io_worker *worker, int fd);
/* Like fstatat. */
int dlog_io_stat(struct dlog_io_worker *worker, int directory_fd, const char *path, struct stat *status,
                 int flags);
int dlog_io_fstatfs(struct dlog_io_worker *worker, int fd, struct statfs *status);
int dlog_io_unlink(struct dlog_io_worker *worker, const char *path);
/* Reads exactly `size` bytes at `offset`. Fails with ENODATA at the end of the file. */
bool dlog_io_read_at(struct dlog_io_worker *worker, int fd, void *data, size_t size, uint64_t offset);

/* These three are described in sys.h, as dlog_write_at_offset, dlog_create_directory and dlog_list_directory.
 */
bool dlog_io_write_at(struct dlog_io_worker *worker, int fd, const void *data, size_t size, uint64_t offset);
int dlog_io_create_directory(struct dlog_io_worker *worker, const char *path, mode_t mode);
bool dlog_io_list_directory(struct dlog_io_worker *worker, const char *path,
                            void (*visit)(const char *name, void *context), void *context);

#endif
