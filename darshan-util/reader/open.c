/* Opens and closes a reader. */
#include "darshan-util/reader/open.h"
#include "darshan-log/base/macros.h"
#include "darshan-util/reader/job-region.h"
#include "darshan-util/reader/log-header.h"
#include "darshan-util/reader/log-trailer.h"
#include "darshan-util/reader/name-table.h"
#include "darshan-util/reader/readahead.h"
#include "darshan-util/reader/reader-state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For a log with a corrupt job region: sets nprocs to one more than the highest rank of any record. */
static void infer_nprocs(struct dlog_reader *log)
{
    int64_t nprocs = 1;
    log->job_info.nprocs = DLOG_MAX_RANKS; /* dlog_reader_next checks ranks against this */
    for (int region = 0; region < DLOG_REGIONS; region++) {
        dlog_reader_select(log, region);
        for (const dlog_word *record; (record = dlog_reader_next(log));)
            nprocs = MAX(nprocs, record[DLOG_RANK].i + 1);
    }
    log->job.nprocs = log->job_info.nprocs = nprocs;
}

/* Returns null, for use in a return statement. */
static struct dlog_reader *format_errno(char error[DLOG_ERROR_SIZE])
{
    char buffer[DLOG_ERROR_SIZE];
    snprintf(error, DLOG_ERROR_SIZE, "%s", strerror_r(errno, buffer, sizeof buffer));
    return NULL;
}

static struct dlog_reader *open_fd(int fd, bool may_use_threads, char error[DLOG_ERROR_SIZE])
{
    struct dlog_reader *log = calloc(1, sizeof *log);
    if (!log)
        return format_errno(error);
    log->may_use_threads = may_use_threads;
    log->names = DLOG_HEAP_HASH_MAP(sizeof(struct dlog_name));
    if (!dlog_source_open(&log->source, fd)) {
        format_errno(log->error);
    } else if (dlog_reader_read_header(log)) {
        dlog_reader_read_trailer(log);
        if (dlog_reader_read_job(log)) {
            if (log->job_info.lost)
                infer_nprocs(log);
            return log;
        }
    }
    memcpy(error, log->error, DLOG_ERROR_SIZE);
    dlog_reader_close(log);
    return NULL;
}

static struct dlog_reader *open_path(const char *path, bool may_use_threads, char error[DLOG_ERROR_SIZE])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return format_errno(error);
    struct dlog_reader *log = open_fd(fd, may_use_threads, error);
    if (log && !log->source.contents)
        log->owns_fd = true;
    else
        close(fd);
    return log;
}

struct dlog_reader *dlog_reader_open(const char *path, char error[DLOG_ERROR_SIZE])
{
    return open_path(path, false, error);
}

struct dlog_reader *dlog_reader_open_fd(int fd, char error[DLOG_ERROR_SIZE])
{
    return open_fd(fd, false, error);
}

struct dlog_reader *dlog_reader_open_threaded(const char *path, char error[DLOG_ERROR_SIZE])
{
    return path ? open_path(path, true, error) : open_fd(STDIN_FILENO, true, error);
}

struct dlog_reader *dlog_reader_open_job(int fd)
{
    struct dlog_reader *log = calloc(1, sizeof *log);
    if (log && dlog_source_open(&log->source, fd) && dlog_reader_read_header(log) &&
        dlog_reader_read_job(log))
        return log;
    dlog_reader_close(log);
    return NULL;
}

void dlog_reader_close(struct dlog_reader *log)
{
    if (!log)
        return;
    for (int region = 0; region < DLOG_REGIONS; region++)
        dlog_readahead_stop(log->regions[region].readahead);
    dlog_stream_free(&log->stream);
    if (log->owns_fd)
        close(log->source.fd);
    dlog_source_close(&log->source);
    dlog_hash_map_free(&log->names);
    dlog_arena_free(&log->name_arena);
    free(log->unknown_sections);
    free(log->record_buffer);
    free(log->job_info_memory);
    free(log);
}
