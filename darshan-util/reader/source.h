/* Random access to the bytes of a log file. A small file or a pipe is read into memory. A large file is read
 * with pread, because a mapping would raise SIGBUS if the file were truncated. */
#ifndef DARSHAN_UTIL_READER_SOURCE_H
#define DARSHAN_UTIL_READER_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dlog_source {
    int fd;
    uint64_t size;
    char *contents; /* the entire file, or null if it is read on demand */
};

/* On failure, each of these functions returns false or null and sets errno. */
bool dlog_source_open(struct dlog_source *source, int fd);
/* Returns `size` bytes at `offset`: a pointer into `contents`, or else `buffer` after reading into it. */
const void *dlog_source_get_bytes(const struct dlog_source *source, uint64_t offset, size_t size,
                                  void *buffer);
bool dlog_source_copy_bytes(const struct dlog_source *source, uint64_t offset, size_t size,
                            void *destination);
/* Stores the CRC-32 of the first `size` bytes in `checksum`. */
bool dlog_source_compute_checksum(const struct dlog_source *source, uint64_t size, bool may_use_threads,
                                  uint32_t *checksum);

/* Frees `contents`. Does not close `fd`. */
void dlog_source_close(struct dlog_source *source);

#endif
